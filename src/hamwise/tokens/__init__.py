"""Turn a parsed message into tokens, the pieces of evidence that the engines weigh."""

import re
from itertools import filterfalse

from hamwise.limits import MAX_GROUP_TOKENS, MAX_TOKEN_CHARS
from hamwise.mail.domains import site_of
from hamwise.mail.mime import Message
from hamwise.tokens.body import read_body
from hamwise.tokens.build import build_tokens, sender_fit_tokens
from hamwise.tokens.route import hops, route_tokens
from hamwise.tokens.sender import FROM_ADDRESS, sender_tokens, subject_tokens
from hamwise.tokens.words import TOO_MANY, words
from hamwise.values import UNSEEN_BREAK, TokenGroups

TOKENIZER_VERSION = 3  # raise it when the tokens change: teaching a message again then refreshes its lesson


_MAX_STRUCTURE = MAX_GROUP_TOKENS // 3  # the rest of the body's tokens are kept for words
_MAX_SUBJECT_WORDS = 60  # no honest subject has more
# Anyone can write "Re:", so it must not speak for a message.
_ANSWER = re.compile(r"(?>(?:re|aw|sv|fwd?|wg)(?:\[\d+\])? ?: ?)*+", re.I)


def tokens_of(message: Message) -> tuple[TokenGroups, tuple[str, ...]]:
    """Return the tokens of the message itself, and those of the rest: `Reading.groups` and `.unseen`.

    The first are in groups: the sender and subject, the body, the route, and for HTML the build.
    No token is in two of those.
    """
    header = message.header
    sender = next(iter(header.addresses(b"from", message.charset)), None)
    route = hops(header)
    subject = _ANSWER.sub("", header.subject(message.charset), 1)
    subject_words = words(subject)[:_MAX_SUBJECT_WORDS]
    structure, text, unseen, pages = read_body(message.parts, site_of(sender.domain) if sender else "")
    structure = _clean([*message.flaws, *structure])
    if len(structure) > _MAX_STRUCTURE:
        limits = [token for token in structure if token.startswith("limit:")]
        structure = [TOO_MANY, *limits, *structure[:_MAX_STRUCTURE]]
    # The subject's words are also the body's, so what either has taught helps the other.
    body = dict.fromkeys(structure + subject_words + text)
    if len(body) > MAX_GROUP_TOKENS:
        body = dict.fromkeys(list(dict.fromkeys([TOO_MANY, *body]))[:MAX_GROUP_TOKENS])
    relays = {site for hop in route for site in hop.sites}
    claims = sender_tokens(header, sender, relays) + subject_tokens(subject, subject_words)
    travel = filterfalse(body.__contains__, _clean(route_tokens(header, route)))  # both may name a limit
    groups: TokenGroups = (tuple(_clean(claims)), tuple(body), tuple(travel))
    if pages:
        build = build_tokens(pages)
        if sender:
            build += sender_fit_tokens(sender.address, f"{subject} {pages[0].text}", claims + structure)
        groups += (tuple(build),)
    if not any(unseen):
        return groups, ()
    hidden, attached, quoted = [
        found and _clean([*filterfalse(body.__contains__, found)]) for found in unseen
    ]
    return groups, (
        *hidden,
        *([UNSEEN_BREAK, *attached, UNSEEN_BREAK, *quoted] if attached or quoted else ()),
    )


def sender_token(groups: TokenGroups) -> str | None:
    """Return the token that names the sender's address, if the message had one."""
    return next((token for token in groups[0][:1] if token.startswith(FROM_ADDRESS)), None)


def sender_domain_token(groups: TokenGroups) -> str | None:
    """Return the token that names the sender's site, if the message had one."""
    return next((token for token in groups[0][1:2] if token.startswith("from:domain:")), None)


def sender_and_subject(groups: TokenGroups) -> tuple[str, str]:
    """Recover the sender's address and the subject's words from a message's tokens, to describe it by."""
    subject = [token[8:] for token in groups[0] if token.startswith("subject:") and token.count(":") == 1]
    subject = [word for word in subject if word != "disguised"]
    words_of_text = [token for token in groups[0][:12] if ":" not in token]  # plain text has no subject
    return (sender_token(groups) or "").removeprefix(FROM_ADDRESS), " ".join(subject or words_of_text)


def _clean(found: list[str]) -> list[str]:
    """Drop repeats, and make each token short and printable, as it goes into stores, terminals and pages."""
    if found and (max(map(len, found)) > MAX_TOKEN_CHARS or not "".join(found).isprintable()):
        found = ["".join(c if c.isprintable() else "?" for c in token[:MAX_TOKEN_CHARS]) for token in found]
    return list(dict.fromkeys(found))[:MAX_GROUP_TOKENS]
