"""Make the reports, and the site's shared lessons, follow from the users' ledgers.

Nothing here reacts to events. It compares what should be with what is, so a lesson, an undo, a forget, an
import and a removal are all the same to it, and whatever a crash cuts short is finished by the next call.
Shared lessons belong to no batch, and move no weights: the site's next refit does that.

It runs after the user's own transaction has ended, and holds only the site's lock, so it cannot deadlock
with a user's lesson. It reads a layer without that layer's lock: any change that it misses is followed by a
call of its own.
"""

from collections import Counter
from hashlib import blake2b

from hamwise.learning.sharing.agreement import agreed_lessons, users_needed, usual_tokens
from hamwise.learning.sharing.fingerprints import fingerprint
from hamwise.limits import DAY
from hamwise.settings import Settings
from hamwise.store import Database, Model, Transaction, changing
from hamwise.store.ledger import reports
from hamwise.store.ledger.reports import Report
from hamwise.tokens import sender_token
from hamwise.values import SITE, every_token

# So many of each user's reports stop copies, and agreement is looked for among so many of all users'. That
# keeps the work after a report to a fraction of a second. Spam changes quickly, so older ones add little.
_LATEST = 500
_SHARED_ROOM = 0.2  # of `max_lessons`, so that shared lessons cannot push out most of the site's own
LEAST_HAM = 10  # with less ham the site cannot tell what sets a report apart from good mail


def catch_up(store: Database, settings: Settings) -> bool:
    """Follow every change to a ledger. Return whether that changed the site's, which then needs a refit."""
    with store.reading() as sql:
        behind = reports.behind(sql, _daily_bound(settings))
        if not behind and _is_current(Model(sql, SITE), settings):
            return False
    for user in behind:
        with store.writing(SITE) as sql:
            _follow(Model(sql, user), settings)
    with changing(store, SITE) as site:
        return not _is_current(site, settings) and _teach(site, settings)


def within_daily_bound(marked: dict[str, float], max_daily: int) -> list[str]:
    """Return the ids of a user's reports, given with their times, but for those of a day with too many.

    Such a day is more likely a folder that was dragged to Junk than so many decisions.
    """
    days = Counter(time // DAY for time in marked.values())
    return [id for id, time in marked.items() if days[time // DAY] <= max_daily]


def _daily_bound(settings: Settings) -> int:
    """Return how many of a user's reports count in a day, which is none while sharing is off."""
    users = settings.users
    return users.max_daily_shares if users.share_reports and users.layers else 0


def _follow(layer: Model, settings: Settings) -> None:
    """Make a user's reports match the spam that the user has marked."""
    sql, user = layer.sql, layer.name
    bound = _daily_bound(settings)
    marked = {} if user in reports.barred(sql) else reports.marked_as_spam(sql, layer.id)
    wanted = set(within_daily_bound(marked, bound)[:_LATEST])
    present = {report.id for report in reports.owned(sql, user)}
    reports.delete(sql, user, sorted(present - wanted))
    for lesson in filter(None, map(layer.lessons.get, sorted(wanted - present))):
        found = fingerprint(lesson.groups)
        hashes, keys = (found.hashes(), found.keys) if found else (b"", [])
        sender = sender_token(lesson.groups) or ""
        reports.add(sql, Report(user, lesson.id, lesson.time, sender, hashes), keys)
    if layer.id:
        reports.note_followed(sql, user, layer.row.seq, bound)
    else:
        reports.delete_reporter(sql, user)


def _compared(sql: Transaction, settings: Settings) -> tuple[list[Report], int]:
    """Return the reports among which agreement is looked for, and how many users must agree.

    A sender that enough users have reported is left out if anyone has kept its mail. One that fewer have
    reported is not, or a user could find out whose mail others keep by reporting it.
    """
    latest = reports.latest(sql, min(_LATEST, int(_SHARED_ROOM * settings.max_lessons)))
    needed = users_needed(reports.count_users(sql))
    against = Counter(sender for sender, _ in {(it.sender, it.user) for it in latest if it.is_sender_kept})
    latest = [report for report in latest if against[report.sender] < needed]
    return (latest if len({report.user for report in latest}) >= needed else []), needed


def _is_current(site: Model, settings: Settings) -> bool:
    compared, needed = _compared(site.sql, settings)
    if not compared:
        return not reports.shared_lessons(site.sql, site.id)
    return reports.taught_from(site.sql) == _hash_of_inputs(site, compared, needed)


def _hash_of_inputs(site: Model, compared: list[Report], needed: int) -> int:
    inputs = (site.row.seq, needed, [(report.user, report.id) for report in compared])
    return int.from_bytes(blake2b(repr(inputs).encode(), digest_size=7).digest())


def _teach(site: Model, settings: Settings) -> bool:
    """Give the site the lessons that users now agree on, and no others. Return whether any changed."""
    sql = site.sql
    compared, needed = _compared(sql, settings)
    layers = {user: Model(sql, user).lessons for user in {report.user for report in compared}}
    reported = [(it.user, lesson) for it in compared if (lesson := layers[it.user].get(it.id))]
    wanted = {}
    if reported and site.ham_lessons >= LEAST_HAM:
        ham = reports.ham_counts(sql, site.id, {t for _, it in reported for t in every_token(it.groups)})
        usual = usual_tokens(ham, site.ham_lessons, with_starter=settings.world_knowledge)
        wanted = {lesson.id: lesson for lesson in agreed_lessons(reported, needed, usual)}
    own = site.lessons.labels(list(wanted), "assumed")  # the site's own lesson of a message comes first
    seq = site.row.seq
    for id in sorted({*wanted, *reports.shared_lessons(sql, site.id)}.difference(own)):
        if (old := site.lessons.get(id)) != wanted.get(id):
            site.replace(old, wanted.get(id))
    if has_changed := site.row.seq != seq:
        site.require_refit()
    reports.note_taught_from(sql, _hash_of_inputs(site, compared, needed))
    return has_changed
