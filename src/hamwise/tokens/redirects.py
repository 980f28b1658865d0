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
_SAFE_LINKS = (_Wrapper(r"/?|/ap/[\w-]+/?", ("url",)),)
_PROOFPOINT = (_Wrapper("/v[12]/url", ("u",)), _Wrapper("/v3/__(.+?)__;.*"))
_FACEBOOK = (_Wrapper(r"/l\.php|/", ("u",)),)

# A key that starts with a dot stands for all the hosts under it.
_WRAPPERS: dict[str, tuple[_Wrapper, ...]] = {
    **{f"{www}google.{domain}": _GOOGLE for domain in _GOOGLE_DOMAINS.split() for www in ("", "www.")},
    **dict.fromkeys(("l.facebook.com", "lm.facebook.com", "l.messenger.com", "l.instagram.com"), _FACEBOOK),
    **dict.fromkeys(("urldefense.com", "urldefense.proofpoint.com", "urldefense.us"), _PROOFPOINT),
    **dict.fromkeys(("youtube.com", "www.youtube.com"), (_Wrapper("/redirect", ("q",)),)),
    ".safelinks.protection.outlook.com": _SAFE_LINKS,
    ".safelinks.protection.office365.us": _SAFE_LINKS,
    ".awstrack.me": (_Wrapper("/L0/([^/]+)/.*"),),
    "www.facebook.com": (_Wrapper(r"/l\.php", ("u",)),),
    "www.linkedin.com": (_Wrapper("/redir/redirect/?|/safety/go/?", ("url",)),),
    "linkprotect.cudasvc.com": (_Wrapper("/url", ("a",)),),
    "secure-web.cisco.com": (_Wrapper("/[^/]+/([^/]+)"),),
    "slack-redir.net": (_Wrapper("/link", ("url",)),),
}
_SUFFIXES = tuple(host for host in _WRAPPERS if host.startswith("."))


def wrappers_at(host: str) -> tuple[_Wrapper, ...]:
    """Return the kinds of wrapped link that a host serves. Most hosts serve none."""
    if host.endswith(_SUFFIXES):
        host = next(filter(host.endswith, _SUFFIXES))
    return _WRAPPERS.get(host, ())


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
            if found := re.fullmatch(wrapper.path, rest if host.startswith("urldefense.") else path):
                return unquote(found[1])
        elif re.fullmatch(wrapper.path, path):
            targets = {value for name, value in parse_qsl(query) if name.lower() in wrapper.parameters}
            target = targets.pop() if len(targets) == 1 else ""
            # Proofpoint's second version writes `-` for `%` and `_` for `/`.
            return unquote(target.replace("-", "%").replace("_", "/")) if path == "/v2/url" else target
    return ""
