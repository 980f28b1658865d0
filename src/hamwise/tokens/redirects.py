"""Take a link out of the wrapper that a search engine, a social network or a mail gateway put around it.

Only the wrappers listed here are opened, by their exact host and path. If any `?url=` were believed, a
sender could have a link to their own site count for a good one.
"""

import re
from typing import NamedTuple


class _Wrapper(NamedTuple):
    path: str  # a pattern for the whole path. Without `parameters`, its group is the target
    parameters: tuple[str, ...] = ()  # the names in the query that may hold the target


_GOOGLE = (_Wrapper("/url", ("q", "url")), _Wrapper("/amp/(?:s/)?(.+)"))
_GOOGLE_DOMAINS = (
    "com at be ca ch cl cz de dk es fi fr gr hu ie it nl no pl pt ro ru se co.id co.il co.in co.jp co.kr "
    "co.nz co.th co.uk co.za com.ar com.au com.br com.co com.hk com.mx com.sg com.tr com.tw com.ua com.vn"
)
_FACEBOOK = (_Wrapper(r"/l\.php|/", ("u",)),)

_MIMECAST = (_Wrapper("/s/.*", ("domain",)),)
_CHECK_POINT = (_Wrapper(r"/v2/(?:r\d+/)?___(.+?)___\..*"),)
_IN_QUERY = (_Wrapper(".*", ("url", "u")),)

# A key that starts with a dot stands for all the hosts under it.
_GATEWAYS: dict[str, tuple[_Wrapper, ...]] = {
    **dict.fromkeys(
        ("urldefense.com", "urldefense.proofpoint.com", "urldefense.us"),
        (_Wrapper("/v[12]/url", ("u",)), _Wrapper("/v3/__(.+?)__;.*")),
    ),
    **dict.fromkeys(
        (".safelinks.protection.outlook.com", ".safelinks.protection.office365.us"),
        (_Wrapper(r"/?|/ap/[\w-]+/?", ("url",)),),
    ),
    **{f"protect-{region}.mimecast.com": _MIMECAST for region in ("au", "ca", "de", "eu", "us", "usb", "za")},
    **dict.fromkeys(("protect.checkpoint.com", "url.avanan.click"), _CHECK_POINT),
    **dict.fromkeys(("link.edgepilot.com", "clicktime.symantec.com", "protect2.fireeye.com"), _IN_QUERY),
    **dict.fromkeys(("linklock.titanhq.com", "url.emailprotection.link", "link.zixcentral.com"), _IN_QUERY),
    **dict.fromkeys((".check.trendmicro.com", ".mailcontrol.com", ".vadesecure.com"), _IN_QUERY),
    **dict.fromkeys(("atpscan.global.hornetsecurity.com", ".fortimailcloud.com"), _IN_QUERY),
    **dict.fromkeys((".outlook.inky.com", ".defend.egress.com"), (_Wrapper(".*", ("domain",)),)),
    ".mimecastprotect.com": _MIMECAST,
    ".protection.sophos.com": (_Wrapper("/?", ("d",)),),
    "linkprotect.cudasvc.com": (_Wrapper("/url", ("a",)),),
    "secure-web.cisco.com": (_Wrapper("/[^/]+/([^/]+)"),),
}
_WRAPPERS: dict[str, tuple[_Wrapper, ...]] = {
    **_GATEWAYS,
    **{f"{www}google.{domain}": _GOOGLE for domain in _GOOGLE_DOMAINS.split() for www in ("", "www.")},
    **dict.fromkeys(("l.facebook.com", "lm.facebook.com", "l.messenger.com", "l.instagram.com"), _FACEBOOK),
    **dict.fromkeys(("youtube.com", "www.youtube.com"), (_Wrapper("/redirect", ("q",)),)),
    ".awstrack.me": (_Wrapper("/L0/([^/]+)/.*"),),
    "www.facebook.com": (_Wrapper(r"/l\.php", ("u",)),),
    "www.linkedin.com": (_Wrapper("/redir/redirect/?|/safety/go/?", ("url",)),),
    "slack-redir.net": (_Wrapper("/link", ("url",)),),
}
_SUFFIXES = tuple(host for host in _WRAPPERS if host.startswith("."))


def wrappers_at(host: str) -> tuple[_Wrapper, ...]:
    """Return the kinds of wrapped link that a host serves. Most hosts serve none."""
    return _WRAPPERS.get(_key(host), ())


def is_gateway(host: str) -> bool:
    """Whether the recipient's own gateway rewrites links to this host, which is then no evidence."""
    return _key(host) in _GATEWAYS


def _key(host: str) -> str:
    if host.endswith(".trendmicro.com") and re.search(r"ctp\.|check\.|urlprotect\.", host):
        return ".check.trendmicro.com"  # it has many names for one service
    return next(filter(host.endswith, _SUFFIXES)) if host.endswith(_SUFFIXES) else host


def target_of(host: str, rest: str) -> str:
    """Return the link inside a wrapper, or "". `rest` is all that follows the wrapper's host.

    A wrapper that names two targets gives "", as only its server knows which one it follows.
    """
    from urllib.parse import parse_qsl, unquote

    path, _, query = rest.partition("#")[0].partition("?")
    if "/.." in unquote(path).replace("\\", "/"):
        return ""  # a browser would ask for another path
    for wrapper in wrappers_at(host):
        if not wrapper.parameters:
            if found := re.fullmatch(wrapper.path, rest if "__" in wrapper.path else path):
                return unquote(found[1])
        elif re.fullmatch(wrapper.path, path):
            targets = {value for name, value in parse_qsl(query) if name.lower() in wrapper.parameters}
            target = targets.pop() if len(targets) == 1 else ""
            # Proofpoint's second version writes `-` for `%` and `_` for `/`.
            return unquote(target.replace("-", "%").replace("_", "/")) if path == "/v2/url" else target
    return ""
