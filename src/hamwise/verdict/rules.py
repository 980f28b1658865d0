"""The one ordered table of rules that turns the model's score into a verdict. The first match wins.

Every front end gets its verdicts through `decide`, and none adds a rule of its own. The user's own acts
come first, then the exemptions, and last the model. A rule changes a verdict's label and reason, and
never its figures, so an explanation still adds up. `docs/own-mailbox.md` shows this table.
"""

from collections.abc import Callable
from typing import NamedTuple

from hamwise.store import Model
from hamwise.values import Label, Verdict
from hamwise.verdict import colleagues, own_digest, reported
from hamwise.verdict.case import Case, Cases, Match
from hamwise.verdict.correspondents import exemption
from hamwise.verdict.sender_lists import matching


class Rule(NamedTuple):
    name: str  # it becomes the verdict's `reason`
    condition: Callable[[Case], Match | None]
    result: Label | None  # None leaves the model's label
    sentence: str  # for `explain`, with a gap for the match's detail
    summary: str  # a few words, for a list of verdicts
    when: str  # the condition in words, for the manual
    may_be_assumed: bool = False  # a message that it decided may become an assumed lesson
    # It gives way if the rules below come to the same label, or leave all mail unsure for lack of lessons.
    only_corrects: bool = False


def _stated_labels(cases: Cases) -> dict[str, Label]:
    ids = [reading.id for reading in cases.readings]
    return Model(cases.sql, cases.scope.model).lessons.labels(ids, "stated")


def _stated(label: Label) -> Callable[[Case], Match | None]:
    return lambda case: Match() if case.among.look_up(_stated_labels).get(case.reading.id) == label else None


RULES = (
    Rule(
        "digest",
        own_digest.matches,
        "ham",
        "This is hamwise's own digest, which is ham whatever it quotes, and is never learned",
        "hamwise's own digest",
        "It is hamwise's own digest",
    ),
    Rule(
        "marked-spam",
        _stated("spam"),
        "spam",
        "This very message was marked as spam",
        "marked as spam",
        "You have stated that this very message is spam",
        only_corrects=True,
    ),
    Rule(
        "marked-ham",
        _stated("ham"),
        "ham",
        "This very message was marked as ham",
        "marked as ham",
        "You have stated that this very message is ham",
        only_corrects=True,
    ),
    Rule(
        "flagged",
        lambda case: Match() if case.reading.flagged else None,
        "ham",
        "You have answered or flagged this message, marked it as not junk, or may have put it in the inbox",
        "handled by you",
        "The watcher finds that you have answered it, flagged it, marked it as not junk, or may have put it "
        "in the inbox",
        only_corrects=True,
    ),
    Rule("block", matching.blocked, "spam", "{}", "blocked sender", "The sender is on a block list"),
    Rule(
        "colleague",
        colleagues.matches,
        "ham",
        "One of this site's users sent this message after logging in",
        "from a colleague",
        "One of the site's users sent it after logging in to the mail server",
    ),
    Rule(
        "allow",
        matching.allowed,
        "ham",
        "{}",
        "allowed sender",
        "The sender is on an allow list, and your server vouches for it or the entry is unverified",
    ),
    Rule(
        "correspondent",
        exemption.from_correspondent,
        "ham",
        "{}",
        "you wrote to them",
        "It answers your mail and comes from a recipient or their domain; or you have written to the sender, "
        "and your server vouches for it",
    ),
    Rule(
        "bounce",
        exemption.is_bounce,
        "ham",
        "It returns a message that {}",
        "your own mail came back",
        "It is a bounce of a message that you sent",
    ),
    Rule(
        "reported",
        reported.matches,
        "spam",
        "Another user has reported a copy of this message as spam",
        "a copy was reported",
        "It is a copy of spam that another user has reported, and reports are shared",
    ),
    Rule(
        "untrained",
        lambda case: Match() if case.model.reason == "untrained" else None,
        None,
        "",
        "too few lessons",
        "There are too few lessons to judge by",
    ),
    Rule("model", lambda _: Match(), None, "", "the model", "Otherwise", may_be_assumed=True),
)

NEARLY = "but that did not decide"  # in the note of a rule that an obstacle stopped
_DECIDED = "That decided the verdict; the figures are the model's alone."


def decide(case: Case, rules: tuple[Rule, ...] = RULES) -> tuple[Verdict, tuple[str, ...]]:
    """Return a message's verdict, and the sentences on the rules that bore on it."""
    rule, below = rules[0], rules[1:]
    if (match := rule.condition(case)) is None:
        return decide(case, below)
    if rule.result is None:
        return case.model, ()
    sentence = rule.sentence.format(match.detail)
    if match.obstacle:
        verdict, notes = decide(case, below)
        return verdict, (f"{sentence}, {NEARLY}: {match.obstacle}.", *notes)
    if rule.only_corrects:
        verdict, notes = decide(case, below)
        if verdict.label == rule.result or verdict.reason == "untrained":
            return verdict, notes
    return case.model._replace(label=rule.result, reason=rule.name), (f"{sentence}. {_DECIDED}",)


def may_be_assumed(reason: str) -> bool:
    """Say whether a message whose verdict had this reason may ever become an assumed lesson."""
    return any(rule.may_be_assumed for rule in RULES if rule.name == reason)
