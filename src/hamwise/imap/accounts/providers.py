"""The settings of the common mail providers, so that an address is enough to set up an account.

They come from the providers' published instructions, from Thunderbird's database of them, and from real
header fields. None was tried against the provider itself. Nothing is looked up on the network.
"""

from typing import NamedTuple


class Provider(NamedTuple):
    name: str
    domains: str  # of its addresses, parted by white space
    host: str
    authserv_id: str  # how it signs its Authentication-Results fields; empty if that is not known
    advice: str  # how to get the password
    port: int = 993
    uses_local_part: bool = False  # the user name is the address without its domain
    oauth2: bool = False  # it takes no passwords

    def username(self, address: str) -> str:
        local_part, _, domain = address.rpartition("@")
        return local_part if self.uses_local_part and domain.lower() in self.domains.split() else address


def _under(name: str, endings: str) -> str:
    return "".join(f" {name}.{ending}" for ending in endings.split())


PROVIDERS = (
    Provider(
        "Gmail",
        "gmail.com googlemail.com",
        "imap.gmail.com",
        "mx.google.com",
        "Turn on 2-Step Verification, and create an app password at https://myaccount.google.com/apppasswords",
    ),
    Provider(
        "Microsoft",
        "msn.com windowslive.com livemail.tw"
        + _under(
            "outlook",
            "com at be cl cz de dk es fr hu ie in it jp kr lv my ph pt sa sg sk"
            " co.id co.il co.th com.ar com.au com.br com.gr com.tr com.vn",
        )
        + _under(
            "hotmail",
            "com be ca cl cz de dk es fi fr gr hu it lt lv my nl no ph rs se sg sk co.id"
            " co.il co.in co.jp co.kr co.th co.uk co.za com.ar com.au com.br com.hk com.tr com.tw com.vn",
        )
        + _under(
            "live",
            "com at be ca cl cn de dk fi fr hk ie in it jp nl no ru se"
            " co.jp co.kr co.uk co.za com.ar com.au com.mx com.my com.ph com.pt com.sg",
        ),
        "outlook.office365.com",
        "mx.microsoft.com",
        "It takes no passwords. You need an application's client id: docs/imap.md says how to get one.",
        oauth2=True,
    ),
    Provider(
        "iCloud",
        "icloud.com me.com mac.com",
        "imap.mail.me.com",
        ".icloud.com",
        "Create an app password at https://account.apple.com, under Sign-In and Security.",
        uses_local_part=True,
    ),
    Provider(
        "Yahoo",
        "ymail.com rocketmail.com cox.net"
        + _under("yahoo", "com ca de es fr in it se co.in co.nz co.uk com.ar com.au com.br com.mx"),
        "imap.mail.yahoo.com",
        ".yahoo.com",
        "Create an app password at https://login.yahoo.com/account/security",
    ),
    Provider(
        "AOL",
        "aol.com aim.com",
        "imap.aol.com",
        ".yahoo.com",
        "Create an app password at https://login.aol.com/account/security",
    ),
    Provider(
        "Fastmail",
        "fastmail.com fastmail.fm",
        "imap.fastmail.com",
        ".messagingengine.com",
        "Create an app password in its settings, under Privacy & Security.",
    ),
    Provider(
        "GMX",
        "mein.gmx mail.gmx email.gmx" + _under("gmx", "net de at ch eu biz org info"),
        "imap.gmx.net",
        "gmx.net",
        "Turn on IMAP in its settings. With two-factor login, create an app password there too.",
    ),
    Provider(
        "GMX",
        _under("gmx", "com ca cn es fr hk ie it li ph pt ru se sg tm tw us co.in co.uk com.br com.my com.tr"),
        "imap.gmx.com",
        "",
        "Turn on IMAP in its settings. With two-factor login, create an app password there too.",
    ),
    Provider(
        "Posteo",
        "posteo.de posteo.net posteo.org posteo.eu",
        "posteo.de",
        "posteo.de",
        "Use your password, or create an app password in its settings.",
    ),
    *(
        Provider(
            "Zoho",
            f"zoho.{region} zohomail.{region}",
            f"imap.zoho.{region}",
            f"mx.zohomail.{region}",
            f"Turn on IMAP in its settings, and create an app password at https://accounts.zoho.{region}",
        )
        for region in ("com", "eu", "in")
    ),
    Provider(
        "Yandex",
        "yandex.ru yandex.com ya.ru",
        "imap.yandex.com",
        ".yandex.net",
        "Turn on IMAP in its settings, and create an app password at https://id.yandex.com",
    ),
    *(
        Provider(
            "NetEase",
            domain,
            f"imap.{domain}",
            "",
            "Turn on IMAP in its settings, which gives you a code to use as the app password.",
        )
        for domain in ("163.com", "126.com", "yeah.net")
    ),
)


def provider_of(address: str) -> Provider | None:
    """Return the provider that owns an address's domain, if it is a known one."""
    domain = address.rpartition("@")[2].lower()
    return next((provider for provider in PROVIDERS if domain in provider.domains.split()), None)


def provider_at(host: str) -> Provider | None:
    """Return the provider that runs an IMAP server, for an address in the user's own domain."""
    return next((provider for provider in PROVIDERS if provider.host == host.lower()), None)
