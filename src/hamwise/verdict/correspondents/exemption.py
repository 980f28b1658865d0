"""Decide whether a message is an answer to the user's own mail, or comes from someone the user wrote to."""

from hamwise.mail.addresses import address_of
from hamwise.mail.domains import domain_of
from hamwise.store.ledger import correspondents
from hamwise.values import SITE
from hamwise.verdict.case import Case, Match


def from_correspondent(case: Case) -> Match | None:
    reading, user, settings = case.reading, case.among.scope.user, case.among.scope.settings
    if case.model.label == "ham" or not settings.correspondents.enabled:
        return None
    entries = [*reading.references, *filter(None, map(address_of, reading.senders[:1]))]
    known = correspondents.known(case.among.sql, user, entries) if entries else set()
    if not known:
        return None
    if not known.isdisjoint(reading.references):
        return Match("It answers a message that " + ("was sent from here" if user == SITE else "you sent"))

    from hamwise.verdict.sender_lists.auth_results import NO_SOLE_SENDER, sole_sender, why_not_vouched

    [sender] = known
    written = f"Mail was sent from here to {sender}" if user == SITE else f"You have written to {sender}"
    if sole_sender(reading) != sender:
        return Match(written, NO_SOLE_SENDER)
    why_not = why_not_vouched(reading, domain_of(sender), settings.lists)
    return Match(written, why_not) if why_not else Match(f"{written}, and the server vouches for this sender")
