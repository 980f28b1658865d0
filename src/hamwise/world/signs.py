"""Signs: the few clues whose ratios are known before any lesson. They are found from a message's tokens.

Every sign speaks for spam, so nothing that a sender forges can earn a ratio towards ham. Each was measured on
several sources (docs/benchmarks.md). In any source of today's spam it is over 20 times as common as in any
source of good mail. All are held to that ratio, because they are not independent of each other.

A spammer can avoid any of them, for instance by naming the domain in the text. The lessons then decide alone.
"""

from hamwise.values import Kind, Reading
from hamwise.world.domains import is_established, is_free_mail
from hamwise.world.kinds import is_discussion

THROWAWAY = "throwaway sender"
NEW_ENDING = "unknown domain with a new ending"
MADE_UP_ADDRESS = "address made from a slogan"
HIDDEN_TEXT = "unknown sender hides text"
DISGUISE = "look-alike letters"

_SENTENCES = {
    THROWAWAY: "{name} the address is at {site}, which is not well known, and no link leads to a known site.",
    NEW_ENDING: "The sender's domain, {site}, has one of the new endings that spammers buy in bulk.",
    MADE_UP_ADDRESS: "The address only repeats the sender's long name, as when a program has made it up.",
    HIDDEN_TEXT: "The sender is not well known, and the message has a long text that you cannot see.",
    DISGUISE: "The name or the subject is spelled with look-alike letters, such as a zero for an O.",
}

OLD_ENDINGS = frozenset(("com", "org", "net", "edu", "gov", "mil", "int"))
_RESERVED = ("example", "test", "invalid", "localhost")  # by RFC 2606, so that nobody can buy them
_SLOGAN_WORDS = 3  # most people's names have two
_INITIALS = 3  # two fit a domain by chance too often
_LONG_WORD = 6  # a shorter one, such as "tools", begins many a spammer's domain


def signs_of(
    address: str, site: str, kind: Kind, header: tuple[str, ...], body: set[str], fields: str
) -> tuple[str, ...]:
    """Return the names of a message's signs. `body` has the tokens of its body and of its build."""
    found = [DISGUISE] if "from:disguised" in header or "subject:letters:disguised" in header else []
    # Where mail was passed on, the domain or the links are the relay's, and say nothing of the author.
    if kind == "relayed" or is_discussion(fields) or "from:name-in-domain" in header or _is_known(site):
        return tuple(found)
    name = [token[10:] for token in header if token.startswith("from:name:") and token.count(":") == 2]
    if _is_borne_out(site, name, body):
        return tuple(found)
    links = [token[5:] for token in body if token.startswith("link:") and "." in token]
    has_links = links or "link:numeric-host" in body
    if has_links and not any(map(is_established, links)):
        found.append(THROWAWAY)
    ending = site.rpartition(".")[2]
    if len(ending) > 2 and ending not in OLD_ENDINGS and not ending.startswith("xn--"):
        found.append(NEW_ENDING)
    user = "".join(filter(str.isalnum, address.rpartition("@")[0]))
    if has_links and sum(word in user for word in name) >= _SLOGAN_WORDS:
        found.append(MADE_UP_ADDRESS)
    if "hidden:much" in body:
        found.append(HIDDEN_TEXT)
    return tuple(found)


def sentence_for(sign: str, site: str, reading: Reading) -> str:
    name = f"The name says “{reading.sender_name}”, but" if reading.sender_name else "There is no name,"
    return _SENTENCES[sign].format(name=name, site=site)


def _is_known(site: str) -> bool:
    label, _, ending = site.partition(".")
    return (
        not ending or ending in _RESERVED or label == "example" or is_established(site) or is_free_mail(site)
    )


def _is_borne_out(site: str, name: list[str], body: set[str]) -> bool:
    """Whether the text names the domain, or the domain begins with a word of it or the sender's initials."""
    label = site.partition(".")[0]
    if label in body or "build:sender:domain-named" in body:
        return True
    label = label.replace("-", "")
    initials = "".join([word[:1] for word in name[:_INITIALS]])
    return (len(initials) == _INITIALS and label.startswith(initials)) or any(
        label[:end] in body for end in range(_LONG_WORD, len(label) + 1)
    )
