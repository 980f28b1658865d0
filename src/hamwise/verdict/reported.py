"""The condition of the rule `reported`: whether a message is a copy of spam that another user reported.

One person's unwanted newsletter is another's wanted one, so a report stops nothing if anyone has kept mail
from its sender. That is asked of the report's sender, and not of the sender of the message in hand: a user
could otherwise put any address on a known spam, and learn from the verdict whether others keep its mail.
"""

from hamwise.store import Model
from hamwise.store.ledger import reports
from hamwise.tokens import sender_token
from hamwise.values import SITE
from hamwise.verdict.case import Case, Cases, Match


def matches(case: Case) -> Match | None:
    users = case.among.scope.settings.users
    if not (users.share_reports and users.layers) or case.model.label == "spam":
        return None
    if case.reading.id not in case.among.look_up(_copies) or _is_sender_known(case):
        return None
    if _is_vouched_and_established(case):
        return Match(obstacle="your server vouches for the sender, whose domain is well known")
    return Match()


def _copies(cases: Cases) -> set[str]:
    """Return the ids of the messages that are copies, from one query."""
    from hamwise.learning.sharing.fingerprints import are_copies, fingerprint

    prints = {reading.id: found for reading in cases.readings if (found := fingerprint(reading.groups))}
    keys = [key for found in prints.values() for key in found.keys]
    reported = reports.hashes_by_key(cases.sql, keys, besides=cases.scope.user)
    copies = set()
    for id, found in prints.items():
        if candidates := {hashes for key in found.keys for hashes in reported.get(key, ())}:
            own = found.hashes()
            if any(are_copies(own, hashes) for hashes in candidates):
                copies.add(id)
    return copies


def _is_sender_known(case: Case) -> bool:
    """Say whether this user, or the site itself, has a ham lesson from the sender."""
    sql, senders = case.among.sql, [sender_token(case.reading.groups) or ""]
    return any(
        reports.ham_counts(sql, Model(sql, name).id, senders) for name in (case.among.scope.user, SITE)
    )


def _is_vouched_and_established(case: Case) -> bool:
    from hamwise.mail.domains import domain_of, site_of
    from hamwise.verdict.sender_lists import auth_results
    from hamwise.world.domains import is_established

    domain = domain_of(auth_results.sole_sender(case.reading))
    return (
        bool(domain)
        and is_established(site_of(domain))
        and not auth_results.why_not_vouched(case.reading, domain, case.among.scope.settings.lists)
    )
