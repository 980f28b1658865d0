"""The conditions of the rules `correspondent` and `bounce`.

The id of a sent message proves little by itself: a spammer who was answered knows one, and so does anyone
who reads a list's archive. It counts only together with a recipient of that message who is still trusted.
"""

from hamwise.mail.domains import domain_of
from hamwise.values import SITE
from hamwise.verdict.case import Case, Match
from hamwise.verdict.correspondents.record import (
    Record,
    look_up,
    quoted,
    same_mailbox,
    sender_of,
    site_of_address,
    why_not_genuine,
)

_TENANTS = "onmicrosoft.com"  # anyone can have a name under it, though it is no public suffix
_DISTRUSTED = "that recipient is blocked, or such mail has been marked as spam before"


def from_correspondent(case: Case) -> Match | None:
    """Match an answer from a recipient or their domain, or genuine mail from someone who was written to."""
    if not (record := _record_for(case)):
        return None
    answer = _answer(case, record)
    if answer and not answer.obstacle:
        return answer
    return _written_to(case, record) or (None if case.reading.returned_to else answer)


def is_bounce(case: Case) -> Match | None:
    """Match a bounce that returns a sent message, with its id and one of its recipients."""
    if not (case.reading.returned_to and (record := _record_for(case))):
        return None
    returned = [
        {id, recipient}
        for id, recipient in quoted(case.reading, record)
        if recipient in case.reading.returned_to
    ]
    if not returned:
        return None
    return Match(_sent(case), "" if any(map(record.distrusted.isdisjoint, returned)) else _DISTRUSTED)


def _answer(case: Case, record: Record) -> Match | None:
    if record.letters.keys().isdisjoint(case.reading.references):
        return None
    from hamwise.verdict.sender_lists import auth_results

    answers, sender = f"It answers a message that {_sent(case)}", auth_results.sole_sender(case.reading)
    # What must still be trusted: a recipient, and for anyone else at the recipient's domain also the id.
    grounds = [
        {recipient} if same_mailbox(sender, recipient) else {id, recipient}
        for id, recipient in quoted(case.reading, record)
        if same_mailbox(sender, recipient) or _same_owner(sender, recipient)
    ]
    if not grounds:
        return Match(answers, "it comes neither from a recipient of that message nor from their own domain")
    if not any(map(record.distrusted.isdisjoint, grounds)):
        return Match(answers, _DISTRUSTED)
    forged = auth_results.failed_dmarc(case.reading, case.among.scope.settings.lists)
    return Match(answers, "the server says that it failed DMARC" if forged else "")


def _written_to(case: Case, record: Record) -> Match | None:
    if (sender := sender_of(case.reading)) not in record.addresses:
        return None
    scope = case.among.scope
    written = (
        f"Mail was sent from here to {sender}" if scope.user == SITE else f"You have written to {sender}"
    )
    why_not = _DISTRUSTED if sender in record.distrusted else why_not_genuine(scope, case.reading)
    return Match(written, why_not) if why_not else Match(f"{written}, and the server vouches for this sender")


def _record_for(case: Case) -> Record | None:
    """Return the record, unless the model calls the message ham anyway, which saves most queries."""
    needed = case.model.label != "ham" and case.among.scope.settings.correspondents.enabled
    return case.among.look_up(look_up) if needed else None


def _same_owner(one: str, other: str) -> bool:
    """Whether two addresses are at one site, and it is not one where anyone can get an address."""
    from hamwise.verdict.sender_lists.lists import is_shared

    site = site_of_address(one)
    if site == _TENANTS:
        return domain_of(one) == domain_of(other)
    return bool(one) and site == site_of_address(other) and not is_shared(site)


def _sent(case: Case) -> str:
    return "was sent from here" if case.among.scope.user == SITE else "you sent"
