"""Turn a parsed message into tokens, the pieces of evidence that the engines weigh."""

from itertools import filterfalse

from hamwise.limits import MAX_GROUP_TOKENS, MAX_TOKEN_CHARS
from hamwise.mail.domains import site_of
from hamwise.mail.mime import Message
from hamwise.tokens.body import part_tokens, read_body
from hamwise.tokens.build import build_tokens, sender_fit_tokens
from hamwise.tokens.route import hops, route_tokens
from hamwise.tokens.sender import FROM_ADDRESS, sender_tokens, subject_tokens
from hamwise.tokens.words import TOO_MANY, words
from hamwise.values import TokenGroups

TOKENIZER_VERSION = 2  # raise it when the tokens change: teaching a message again then refreshes its lesson
BUILD_SINCE_VERSION = 2  # the first version that has the group for a message's build

_MAX_STRUCTURE = MAX_GROUP_TOKENS // 3  # the rest of the body's tokens are kept for words
_MAX_SUBJECT_WORDS = 60  # a judgement; no honest subject has more


def tokenize(message: Message) -> TokenGroups:
    """Return the tokens in groups: the sender and subject, the body, the route, and for HTML the build.

    No token is in two groups.
    """
    return tokens_and_unseen_words(message)[0]


def tokens_and_unseen_words(message: Message) -> tuple[TokenGroups, tuple[str, ...]]:
    """Return what `tokenize` does, and the words that are only in text that the reader may not see."""
    header = message.header
    sender = next(iter(header.addresses(b"from", message.charset)), None)
    route = hops(header)
    subject = header.subject(message.charset)
    subject_words = words(subject)[:_MAX_SUBJECT_WORDS]
    structure, text, unseen, pages = read_body(message.parts, site_of(sender.domain) if sender else "")
    structure = _clean([*message.flaws, *part_tokens(message.parts), *structure])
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
    unseen = [word for word in unseen if word not in body]
    groups: TokenGroups = (tuple(_clean(claims)), tuple(body), tuple(travel))
    if pages:
        build = build_tokens(pages)
        if sender:
            build += sender_fit_tokens(sender.address, f"{subject} {pages[0].text}", claims + structure)
        groups += (tuple(build),)
    return groups, tuple(unseen[:MAX_GROUP_TOKENS])


def sender_token(groups: TokenGroups) -> str | None:
    """Return the token that names the sender's address, if the message had one."""
    return next((token for token in groups[0][:1] if token.startswith(FROM_ADDRESS)), None)


def sender_domain_token(groups: TokenGroups) -> str | None:
    """Return the token that names the sender's site, if the message had one."""
    return next((token for token in groups[0][1:2] if token.startswith("from:domain:")), None)


def sender_and_subject(groups: TokenGroups) -> tuple[str, str]:
    """Recover the sender's address and the subject's words from a message's tokens, to describe it by."""
    subject = [token[8:] for token in groups[0] if token.startswith("subject:") and token.count(":") == 1]
    words_of_text = [token for token in groups[0][:12] if ":" not in token]  # plain text has no subject
    return (sender_token(groups) or "").removeprefix(FROM_ADDRESS), " ".join(subject or words_of_text)


def _clean(found: list[str]) -> list[str]:
    """Drop repeats, and make each token short and printable, as it goes into stores, terminals and pages."""
    if found and (max(map(len, found)) > MAX_TOKEN_CHARS or not "".join(found).isprintable()):
        found = ["".join(c if c.isprintable() else "?" for c in token[:MAX_TOKEN_CHARS]) for token in found]
    return list(dict.fromkeys(found))[:MAX_GROUP_TOKENS]
