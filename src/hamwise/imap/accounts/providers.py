"""The settings of the common mail providers, so that an address is enough to set up an account.

They come from the providers' published instructions and from real header fields. None was tried against the
provider itself. Nothing is looked up on the network.
"""

from typing import NamedTuple


class Provider(NamedTuple):
    name: str
    domains: str  # of its addresses, parted by spaces
    host: str
    authserv_id: str  # how it signs its Authentication-Results fields; empty if that is not known
    advice: str  # how to get the password
    port: int = 993
    uses_local_part: bool = False  # the user name is the address without its domain
    oauth2: bool = False  # it takes no passwords

    def username(self, address: str) -> str:
        local_part, _, domain = address.rpartition("@")
        return local_part if self.uses_local_part and domain.lower() in self.domains.split() else address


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
        "outlook.com outlook.de outlook.fr outlook.es outlook.it outlook.jp msn.com"
        " hotmail.com hotmail.co.uk hotmail.de hotmail.fr hotmail.es hotmail.it"
        " live.com live.co.uk live.de live.fr live.it live.nl live.ca live.com.au",
        "outlook.office365.com",
        "mx.microsoft.com",
        "It takes no passwords or app passwords, only OAuth2 tokens. docs/imap.md says how to get them.",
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
        "yahoo.com yahoo.co.uk yahoo.de yahoo.fr yahoo.es yahoo.it yahoo.ca yahoo.com.au yahoo.com.br"
        " yahoo.in yahoo.co.in ymail.com rocketmail.com",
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
        "gmx.net gmx.de gmx.at gmx.ch",
        "imap.gmx.net",
        "gmx.net",
        "Turn on IMAP in its settings. With two-factor login, create an app password there too.",
    ),
    Provider(
        "Posteo",
        "posteo.de posteo.net posteo.org posteo.eu",
        "posteo.de",
        "posteo.de",
        "Use your password, or create an app password in its settings.",
    ),
    Provider(
        "Zoho",
        "zoho.com zohomail.com",
        "imap.zoho.com",
        "mx.zohomail.com",
        "Turn on IMAP in its settings, and create an app password at https://accounts.zoho.com",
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
