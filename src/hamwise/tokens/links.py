"""Tokens for the sites that links lead to, and that pictures are loaded from."""

import re
from functools import lru_cache

from hamwise.mail.domains import IPV4, MAX_HOST_CHARS, ascii_host, hosts_in, site_of
from hamwise.tokens.redirects import is_gateway, target_of, wrappers_at

# A link in plain text. It ends at a quote, an angle bracket or a letter of a script that is written without
# spaces, where the next word follows at once. Only the first label of the host may be in such a script.
IN_TEXT = re.compile(
    r"([hHwW](?ai:(?<=h)ttps?://(?:www\.)?|(?<=w)ww\.)(?:\w{1,63}+(?=\.[a-z]))?"
    r"[!#-&(-;=?-~\u00c0-\u052f]{1,2000})"
)

_URL = re.compile(
    r"[\0- ]*+(?:([a-zA-Z]{1,12}):(?!\d))?[/\\]*+(?:([^/\\?#]*)@)?"
    r"(\[[0-9a-fA-F]*+:[\w:.]*+\]|[^\0- !-$&-,/:-@\[-^`{-\x7f]*+)(:\d+)?"
)
# A link's text names a site when it is a host and little else. "Node.js" and "report.pdf" name none.
_NAMES_SITE = re.compile(
    r"https?://|www\.|\S+\.(?:com|net|org|gov|edu|co\.[a-z]{2}|de|fr|nl|jp|cn|ru|io)(?:/|$)"
)
_WEB = ("", "http", "https")
_MAX_HOST_CHARS = 3 * MAX_HOST_CHARS  # every character may be written as %41
_MAX_WRAPPERS = 4  # around one link; a forwarded link may have passed two gateways
_MAX_WRAPPED_CHARS = 4000  # of a link that is taken out of its wrapper; most servers refuse twice that

_Authority = tuple[str, bool, str, bool]  # the scheme, whether there is a user, the host, and whether a port


def split_links(text: str) -> tuple[str, list[str]]:
    """Return plain text without its links, and the links without the punctuation that follows them."""
    pieces = IN_TEXT.split(text)
    return " ".join(pieces[::2]), [url.rstrip(".,;)") for url in pieces[1::2]]


def link_tokens(url: str, text: str, home: str) -> tuple[str, ...]:
    """Return the tokens for one link. `text` is what it shows, and `home` is the sender's site."""
    site, tokens = _destination(*_split(url))
    if site and home:
        tokens += ("link:to-sender" if site == home else "link:to-other",)
    if site and "." in text and _NAMES_SITE.match(text.lower()):
        # The text may show a wrapped link too.
        named = hosts_in(text.lower())[:1] if text.isascii() else []
        if not named or wrappers_at(named[0]):
            named = [_split(text)[2]]
        if "." in named[0] and site_of(named[0]) != site and not wrappers_at(named[0]):
            tokens += ("link:text-names-other-domain",)
    return tokens


def as_sent(url: str) -> str:
    """Return a link as it was before a gateway rewrote it, or "" if the gateway's form does not tell."""
    if not _is_rewritten(url[: url.find("/", len("https://"), _MAX_HOST_CHARS) + 1] or url[:_MAX_HOST_CHARS]):
        return url
    for _ in range(_MAX_WRAPPERS):
        parts = _URL.match(url)
        if not parts or not is_gateway(host := parts[3].lower()):
            return url
        url = target_of(host, url[parts.end() :][:_MAX_WRAPPED_CHARS])
        if "/" not in url:
            break
    return ""


@lru_cache(maxsize=2048)
def _is_rewritten(start: str) -> bool:
    parts = _URL.match(start)
    return bool(parts and is_gateway(parts[3].lower()))


def image_token(url: str) -> str:
    """Return the token for the site that a picture is loaded from, or for its scheme, such as `cid`."""
    scheme, _, host, _ = _split(url)
    return "image:" + (site_of(host) if scheme in ("http", "https") else scheme)


@lru_cache(maxsize=2048)
def _destination(scheme: str, has_user: bool, host: str, has_port: bool) -> tuple[str, tuple[str, ...]]:
    """Return the site that a link leads to, if any, and the tokens for it."""
    if scheme not in _WEB:
        return "", ("link:scheme:" + scheme,)
    numeric = IPV4.fullmatch(host) or host.isdigit() or host.rpartition(".")[2].startswith(("[", "0x"))
    if "." not in host and not numeric:
        return "", ()
    site = site_of(host)
    tokens = ["link:numeric-host"] if numeric else ["link:" + site, "link:tld:" + site.rpartition(".")[2]]
    if has_user or has_port:
        tokens.append("link:has-user" if has_user else "link:has-port")
    return site, tuple(tokens)


def _split(url: str, wrappers_left: int = _MAX_WRAPPERS) -> _Authority:
    """Follow a link as a browser would, through any wrappers, and return where it ends."""
    if "\n" in url or "\t" in url or "\r" in url:
        url = re.sub("[\n\t\r]", "", url)
    parts = _URL.match(url)
    assert parts  # every piece of the pattern is optional
    scheme, user, host, port = parts.groups("")
    found, is_wrapper = _authority(scheme, bool(user), host[-_MAX_HOST_CHARS:], bool(port))
    if is_wrapper and wrappers_left and len(url) <= _MAX_WRAPPED_CHARS:
        target = target_of(found[2], url[parts.end() :])
        if "." in target and "." in (inner := _split(target, wrappers_left - 1))[2]:
            return inner
    return ("", False, "", False) if is_wrapper and is_gateway(found[2]) else found


@lru_cache(maxsize=2048)
def _authority(scheme: str, has_user: bool, host: str, has_port: bool) -> tuple[_Authority, bool]:
    """Spell the start of a link in one way, and say whether its host serves wrapped links."""
    if "%" in host:
        from urllib.parse import unquote

        host = re.split(r"[\s/\\?#:@]", unquote(host))[0]
    scheme, host = scheme.lower(), ascii_host(host)
    return (scheme, has_user, host, has_port), scheme in _WEB and bool(wrappers_at(host))
