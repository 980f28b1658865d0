"""Look up what the record of correspondents has on some messages, and which of its entries still count."""

from typing import NamedTuple

from hamwise.mail.addresses import address_of
from hamwise.mail.domains import domain_of, site_of
from hamwise.scope import Scope, normalised
from hamwise.store import Model
from hamwise.store.ledger import correspondents
from hamwise.store.ledger.correspondents import Correspondent
from hamwise.values import SITE, Reading
from hamwise.verdict.case import Cases
from hamwise.verdict.sender_lists.matching import entries_for


class Record(NamedTuple):
    """The part of the record of correspondents that concerns the messages in hand."""

    addresses: set[str]  # that were written to
    letters: dict[str, set[str]]  # for the id of each sent message, its recipients
    distrusted: set[str]  # the addresses and ids that no longer count


def look_up(cases: Cases) -> Record:
    """Load the record for the messages. Unless one of them is in it, that takes a single query."""
    sql, user, readings = cases.sql, cases.scope.user, cases.readings
    wanted = {entry for reading in readings for entry in (*reading.references, sender_of(reading))}
    if not (rows := correspondents.known(sql, user, sorted(wanted - {""}))):
        return Record(set(), {}, set())
    letters = correspondents.recipients(sql, [row for row in rows if "@" not in row.entry])
    sites = tuple(
        {site_of_address(one) for reading in readings for one in (sender_of(reading), *reading.returned_to)}
    )
    recipients = {one for named in letters.values() for one in named if one.endswith(sites)}
    rows += correspondents.known(sql, user, sorted(recipients - wanted))
    addresses = {row.entry for row in rows if "@" in row.entry}
    blocked = {address for address, listed in entries_for(cases, addresses).items() if listed.kind == "block"}
    letters = {id: named & addresses for id, named in letters.items()}
    return Record(addresses, letters, blocked | _junked(cases, rows))


def _junked(cases: Cases, rows: list[Correspondent]) -> set[str]:
    """Return the entries with a mark whose lesson is still spam. A later letter to the address lifts it."""
    latest = {row.entry: row.time for row in sorted(rows, key=lambda row: row.time)}
    marked = [row for row in rows if row.junked and row.time == latest[row.entry]]
    ids = [id for row in marked for id in row.junked.split()]
    spam = {
        id
        for name in {name for row in marked for name in (SITE, row.user, row.sent_as)}
        for id, label in Model(cases.sql, name).lessons.labels(ids, "filed").items()
        if label == "spam"
    }
    return {row.entry for row in marked if not spam.isdisjoint(row.junked.split())}


def quoted(reading: Reading, record: Record) -> list[tuple[str, str]]:
    """Return the sent messages that a message quotes, as pairs of an id and a recipient."""
    return [(id, recipient) for id in reading.references for recipient in record.letters.get(id, ())]


def sender_of(reading: Reading) -> str:
    return address_of(reading.senders[0]) if reading.senders else ""


def site_of_address(address: str) -> str:
    return site_of(domain_of(address))


def same_mailbox(one: str, other: str) -> bool:
    """Compare addresses without +tags and dots, as people answer from another spelling than was written."""
    (name, _, domain), (other_name, _, other_domain) = (normalised(a).partition("@") for a in (one, other))
    return domain == other_domain and name.replace(".", "") == other_name.replace(".", "")


def why_not_genuine(scope: Scope, reading: Reading) -> str:
    from hamwise.verdict.sender_lists import auth_results

    if auth_results.sole_sender(reading) != (sender := sender_of(reading)):
        return auth_results.NO_SOLE_SENDER
    return auth_results.why_not_vouched(reading, domain_of(sender), scope.settings.lists)
