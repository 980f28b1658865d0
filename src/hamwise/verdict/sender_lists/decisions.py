"""Look up a message's sender in the allow and block lists, and say whether an entry decides the verdict."""

from typing import Literal, NamedTuple

from hamwise.mail.addresses import covering, shown
from hamwise.mail.domains import domain_of
from hamwise.settings.lists import Lists
from hamwise.store import Transaction
from hamwise.store.ledger import senders
from hamwise.values import SITE, Listed, ListKind, Reading, Verdict


class Override(NamedTuple):
    """What replaces the model's label for one message, if anything does, and the notes that say why."""

    kind: ListKind | Literal["digest"] | None = None  # what decides in place of the model, if anything does
    notes: tuple[str, ...] = ()

    def apply_to(self, verdict: Verdict) -> Verdict:
        """Give a verdict the list's label. Its numbers stay the model's, so an explanation still adds up."""
        if not self.kind:
            return verdict
        return verdict._replace(label="spam" if self.kind == "block" else "ham", reason=self.kind)


def list_overrides(sql: Transaction, user: str, readings: list[Reading], settings: Lists) -> list[Override]:
    """Return each message's override, from one query. A user's entries come before the site's."""
    covers = {sender: covering(sender) for reading in readings for sender in reading.senders}
    wanted = sorted(set().union(*covers.values()))
    found = {(listed.user, listed.entry): listed for listed in senders.matching(sql, user, wanted)}
    if not found:
        return [Override()] * len(readings)

    def first(sender: str) -> Listed | None:
        keys = ((owner, entry) for owner in (user, SITE) for entry in covers[sender])
        return next(filter(None, map(found.get, keys)), None)

    return [
        _override(reading, [*filter(None, map(first, reading.senders))], settings) for reading in readings
    ]


def _override(reading: Reading, matches: list[Listed], settings: Lists) -> Override:
    """Decide between the entries that match. A block entry wins.

    An allow entry that no server vouches for leaves the message to the model. It is not held against the
    message, because forwarding breaks SPF and DKIM for honest mail too.
    """
    if not matches:
        return Override()
    listed = next((match for match in matches if match.kind == "block"), matches[0])
    has = ("Your" if listed.user else "The site's") + f" {listed.kind} list has {shown(listed.entry)}"
    if listed.kind == "allow" and (why_not := _why_not_allowed(reading, listed, settings)):
        return Override(None, (f"{has}, but that did not decide: {why_not}.",))
    how = (
        ", unverified" if listed.unverified else ", and the server vouches for it" * (listed.kind == "allow")
    )
    return Override(
        listed.kind, (f"{has}{how}. That decided the verdict; the figures are the model's alone.",)
    )


def _why_not_allowed(reading: Reading, listed: Listed, settings: Lists) -> str:
    """Say why an allow entry does not count for this message. Return "" if it does."""
    from hamwise.verdict.sender_lists import auth_results

    sender = auth_results.sole_sender(reading)
    if listed.entry not in covering(sender):
        return "the message does not have one From field with one well-formed address"
    return "" if listed.unverified else auth_results.why_not_vouched(reading, domain_of(sender), settings)
