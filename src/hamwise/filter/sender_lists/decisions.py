"""What the sender lists say of a message."""

from typing import NamedTuple

from hamwise.mail.addresses import covering, domain_of
from hamwise.settings.lists import Lists
from hamwise.store import Transaction, senders
from hamwise.values import SITE, Listed, ListKind, Reading, Verdict


class Ruling(NamedTuple):
    kind: ListKind | None = None  # of the list that decides, if one does
    notes: tuple[str, ...] = ()

    def over(self, verdict: Verdict) -> Verdict:
        """The numbers stay the model's, so that an explanation still adds up."""
        if not self.kind:
            return verdict
        return verdict._replace(label="ham" if self.kind == "allow" else "spam", reason=self.kind)


def rulings(sql: Transaction, user: str, readings: list[Reading], settings: Lists) -> list[Ruling]:
    """One for each message, from one query."""
    covers = {sender: covering(sender) for reading in readings for sender in reading.senders}
    wanted = sorted(set().union(*covers.values()))
    found = {(listed.user, listed.entry): listed for listed in senders.matching(sql, user, wanted)}
    if not found:
        return [Ruling()] * len(readings)

    def first(sender: str) -> Listed | None:
        keys = ((owner, entry) for owner in (user, SITE) for entry in covers[sender])
        return next(filter(None, map(found.get, keys)), None)

    return [_ruling(reading, [*filter(None, map(first, reading.senders))], settings) for reading in readings]


def _ruling(reading: Reading, matches: list[Listed], settings: Lists) -> Ruling:
    """An allow entry that does not count leaves the message to the model: forwarding breaks SPF and DKIM."""
    if not matches:
        return Ruling()
    listed = next((match for match in matches if match.kind == "block"), matches[0])
    has = ("Your" if listed.user else "The site's") + f" {listed.kind} list has {listed.entry}"
    if listed.kind == "allow" and (why_not := _doubt(reading, listed, settings)):
        return Ruling(None, (f"{has}, but that did not decide: {why_not}.",))
    how = (
        ", unverified" if listed.unverified else ", and the server vouches for it" * (listed.kind == "allow")
    )
    return Ruling(listed.kind, (f"{has}{how}. That decided the verdict; the figures are the model's alone.",))


def _doubt(reading: Reading, listed: Listed, settings: Lists) -> str:
    from hamwise.filter.sender_lists import auth_results

    sender = auth_results.sole_sender(reading)
    if listed.entry not in covering(sender):
        return "the message does not have one From field with one well-formed address"
    return "" if listed.unverified else auth_results.doubt(reading, domain_of(sender), settings)
