"""Make the site's shared lessons follow from the users' ledgers.

Nothing here reacts to events. It compares a user's ledger with the reports that were last seen, so a lesson,
a relabelling, an undo, a redo, a forget, an import and a removal are all the same to it. Whatever a crash
cuts short is finished by the next call.

It runs after the user's own transaction has ended, and holds only the site's lock, so it cannot deadlock
with a user's lesson. It reads a layer without that layer's lock: any change that it misses is followed by a
call of its own.
"""

import time
from collections.abc import Iterable
from enum import IntEnum

from hamwise.engines.arow import gather
from hamwise.engines.calibration import MIN_LESSONS, from_text
from hamwise.engines.margin import margin_of
from hamwise.learning.examples import example_of
from hamwise.learning.refitting import GAP_SECONDS
from hamwise.learning.sharing import rules, site_lessons
from hamwise.settings import Settings
from hamwise.store import Database, Model, Transaction, changing
from hamwise.store.ledger import reports
from hamwise.store.ledger.reports import Report, Reporter
from hamwise.tokens import sender_token
from hamwise.values import SITE, Lesson, every_token

_STEP = 500  # reports that one transaction handles, so that other writers get a turn


class Mode(IntEnum):
    """What the site can take in. When this changes, every user's reports are looked at again."""

    OFF = 0
    HAM_ONLY = 1  # it has too little ham to check a report of spam against, or to weigh against it
    ON = 2


def reconcile(store: Database, settings: Settings, user: str) -> bool:
    """Follow a change to a user's ledger, or to the site's own. Return whether there was anything to do."""
    with store.reading() as sql:
        before = _mode(Model(sql, SITE), settings)
        if user == SITE and not reports.any_reporter(sql):
            return False
        if user != SITE and _is_current(sql, user, before):
            return False
    if _run(store, settings, user) != before or user == SITE:
        catch_up(store, settings)
    return True


def catch_up(store: Database, settings: Settings) -> bool:
    """Reconcile every user who is behind. Return whether there were any."""
    with store.reading() as sql:
        before = _mode(Model(sql, SITE), settings)
        users = reports.behind(sql, before)
    if {_run(store, settings, user) for user in users} - {before}:
        with store.reading() as sql:
            users = reports.behind(sql, _mode(Model(sql, SITE), settings))
        for user in users:
            _run(store, settings, user)
    return bool(users)


def _mode(site: Model, settings: Settings) -> Mode:
    if not (settings.users.share_reports and settings.users.layers):
        return Mode.OFF
    return Mode.ON if site.ham_lessons >= MIN_LESSONS else Mode.HAM_ONLY


def _is_current(sql: Transaction, user: str, mode: Mode) -> bool:
    if reporter := reports.reporter(sql, user):
        return (reporter.seq, reporter.sharing) == (Model(sql, user).row.seq, mode)
    return mode == Mode.OFF or not Model(sql, user).id


def _run(store: Database, settings: Settings, user: str) -> Mode:
    """Take steps, each in a transaction, until one has nothing left to do. Return the mode at the end."""
    while True:
        with changing(store, SITE) as site:
            step = _Step(store, site, settings)
            if user == SITE:
                step.settle(reports.senders_of_offered_spam(site.sql))
            if user == SITE or step.follow(Model(site.sql, user)):
                return _mode(site, settings)
        time.sleep(GAP_SECONDS)


class _Step:
    """One transaction under the site's lock."""

    def __init__(self, store: Database, site: Model, settings: Settings) -> None:
        self._store, self._site, self._settings = store, site, settings
        self._sql = site.sql
        self._mode = _mode(site, settings)

    def follow(self, layer: Model) -> bool:
        """Bring some of a user's reports up to date. Return whether all of them now are."""
        sql, user = self._sql, layer.name
        reporter = reports.reporter(sql, user) or Reporter(user)
        gone = reports.outdated(sql, user, layer.id, _STEP)
        reports.delete(sql, gone)
        new = self._add_new(layer)
        changed: list[Report] = []
        is_done = max(len(gone), len(new)) < _STEP
        if is_done:
            changed, is_done = self._offer(layer, reporter)
        self.settle({report.sender for report in (*gone, *new, *changed)})
        is_done = is_done and _mode(self._site, self._settings) == self._mode
        if is_done and not layer.id:
            reports.delete_reporter(sql, user)
        else:
            reports.put_reporter(
                sql, Reporter(user, layer.row.seq if is_done else -1, self._mode, reporter.barred)
            )
        return is_done

    def settle(self, senders: Iterable[str]) -> None:
        """Decide again on all the offers about these senders, and make the site's lessons match."""
        site_lessons.remove_unbacked(self._site)  # first, or ham that was just taken back would still veto
        offers = reports.on_offer(self._sql, sorted(senders))
        wanted = self._wanted([report.sender for report in offers if report.label == "spam"])
        changed = [
            report._replace(state="shared" if is_accepted else "held")
            for report, is_accepted in zip(offers, rules.accepted(offers, wanted), strict=True)
            if is_accepted != (report.state == "shared") and not (is_accepted and self._mode == Mode.OFF)
        ]
        reports.put(self._sql, changed)
        if any(report.state == "held" for report in changed):
            site_lessons.remove_unbacked(self._site)
        shared = sorted(
            (report for report in changed if report.state == "shared"), key=lambda r: (r.time, r.id)
        )
        lessons = list(filter(None, map(self._lesson_of, shared)))
        site_lessons.add(self._store, self._site, lessons, self._settings)

    def _add_new(self, layer: Model) -> list[Report]:
        ids = reports.unreported(self._sql, layer.name, layer.id, _STEP) if self._mode else []
        new = [
            Report(layer.name, lesson.id, lesson.label, lesson.rank, lesson.time, _sender(lesson))
            for lesson in filter(None, map(layer.lessons.get, ids))
        ]
        reports.put(self._sql, new)
        return new

    def _offer(self, layer: Model, reporter: Reporter) -> tuple[list[Report], bool]:
        """Check new reports, and apply the rules for one user. Return the changes, and if that is all."""
        owned = reports.owned(self._sql, layer.name)
        checked, is_done = self._check(layer, owned)
        owned = [checked.get(report.id, report) for report in owned]
        fit = [report for report in owned if self._mode != Mode.HAM_ONLY or report.label == "ham"]
        offered = set() if reporter.barred else rules.offered(fit, self._settings.users.max_daily_shares)
        changed = [
            report._replace(state="held" if report.id in offered else "private")
            for report in owned
            if (report.id in offered) == (report.state == "private")
            and (self._mode or report.id not in offered)
        ]
        reports.put(self._sql, [*checked.values(), *changed[:_STEP]])
        return changed[:_STEP], is_done and len(changed) <= _STEP

    def _check(self, layer: Model, owned: list[Report]) -> tuple[dict[str, Report], bool]:
        """Ask the site about reports that it has not seen. Return them by id, and whether that was all."""
        labels = {Mode.OFF: (), Mode.HAM_ONLY: ("ham",), Mode.ON: ("ham", "spam")}[self._mode]
        unchecked = [
            report
            for report in owned
            if report.doubt == "unchecked" and report.label in labels and rules.is_candidate(*report[2:4])
        ]
        # A site that has no spam yet takes just enough to judge the rest by. If those do not get through,
        # the steps double.
        site = self._site
        is_starting = site.spam_lessons < MIN_LESSONS and any(report.label == "spam" for report in unchecked)
        tried = sum(report.label == "spam" and report.doubt != "unchecked" for report in owned)
        some = unchecked[: min(_STEP, max(MIN_LESSONS, tried)) if is_starting else _STEP]
        wanted = self._wanted([report.sender for report in some if report.label == "spam"])
        checked = {}
        for report in some:
            if lesson := layer.lessons.get(report.id):
                doubt = rules.doubt_of(lesson, self._margin(lesson), site, is_wanted=report.sender in wanted)
                checked[report.id] = report._replace(doubt=doubt)
        return checked, len(some) == len(unchecked)

    def _margin(self, lesson: Lesson) -> float:
        """Weigh a lesson with the site's weights, whichever engine gives the verdicts."""
        example = example_of(lesson, with_build=from_text(self._site.calibration).weighs_build)
        self._site.tokens.load(every_token(example.groups))
        return margin_of(gather(self._site.tokens.mean, example.groups), example.inputs).tokens

    def _wanted(self, senders: list[str]) -> set[str]:
        """Return those of these senders from whom the site or any user has learned ham."""
        self._site.tokens.load(senders)
        return {*filter(self._site.tokens.ham.get, senders), *reports.with_ham(self._sql, senders)}

    def _lesson_of(self, report: Report) -> Lesson | None:
        lesson = Model(self._sql, report.user).lessons.get(report.id)
        return lesson if lesson and lesson.label == report.label else None


def _sender(lesson: Lesson) -> str:
    """Return the token for the sender's address. A message without one is a sender of its own."""
    return sender_token(lesson.groups) or lesson.id
