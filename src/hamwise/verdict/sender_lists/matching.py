"""The conditions of the rules `block` and `allow`: whether a message's sender is on a list."""

from collections.abc import Iterable, Mapping

from hamwise.mail.addresses import covering, shown
from hamwise.mail.domains import domain_of
from hamwise.store.ledger import senders
from hamwise.values import SITE, Listed, ListKind
from hamwise.verdict.case import Case, Cases, Match


def blocked(case: Case) -> Match | None:
    listed = _entry(case, "block")
    return Match(_described(listed)) if listed else None


def allowed(case: Case) -> Match | None:
    """Match an allowed sender, if it is genuine.

    One that no server vouches for is left to the model. That is not held against the message, because
    forwarding breaks SPF and DKIM for honest mail too.
    """
    if not (listed := _entry(case, "allow")):
        return None
    from hamwise.verdict.sender_lists import auth_results

    sender, has = auth_results.sole_sender(case.reading), _described(listed)
    if listed.entry not in covering(sender):
        return Match(has, auth_results.NO_SOLE_SENDER)
    if listed.unverified:
        return Match(f"{has}, unverified")
    why_not = auth_results.why_not_vouched(case.reading, domain_of(sender), case.among.scope.settings.lists)
    return Match(has, why_not) if why_not else Match(f"{has}, and the server vouches for it")


def entries_for(cases: Cases, addresses: Iterable[str]) -> dict[str, Listed]:
    """Return the entry that counts for each listed address, from one query.

    A user's entries come before the site's, and within each the most specific one counts.
    """
    user, covers = cases.scope.user, {address: covering(address) for address in addresses}
    wanted = sorted(set().union(*covers.values()))
    found = {(listed.user, listed.entry): listed for listed in senders.matching(cases.sql, user, wanted)}
    return {
        address: listed
        for address, entries in covers.items()
        for owner in (SITE, user)
        for entry in reversed(entries)
        if (listed := found.get((owner, entry)))
    }


def _listed_senders(cases: Cases) -> Mapping[str, Listed]:
    return entries_for(cases, (sender for reading in cases.readings for sender in reading.senders))


def _entry(case: Case, kind: ListKind) -> Listed | None:
    matches = map(case.among.look_up(_listed_senders).get, case.reading.senders)
    return next((listed for listed in matches if listed and listed.kind == kind), None)


def _described(listed: Listed) -> str:
    return ("Your" if listed.user else "The site's") + f" {listed.kind} list has {shown(listed.entry)}"
