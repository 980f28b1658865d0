"""Put shared lessons into the site's ledger, and take them out again.

They belong to no batch. They follow from the users' ledgers, so there is nothing to undo at the site, and a
lesson that is taken back leaves no tokens in the record of changes.
"""

from hamwise.learning.teaching import Teaching
from hamwise.settings import Settings
from hamwise.store import Database, Model
from hamwise.store.ledger import reports
from hamwise.values import SITE, Lesson

_MAX_SINGLE = 10  # more lessons than this at once are left to a refit; a judgement
_SHARED_ROOM = 0.2  # the share of a full ledger that shared lessons may take from the site's own; a judgement


class _Unrecorded(Teaching):
    def _change(self, model: Model, old: Lesson | None, new: Lesson | None) -> None:
        if not model.id:
            model.create()
        model.replace(old, new)


def add(store: Database, site: Model, lessons: list[Lesson], settings: Settings) -> None:
    """Teach users' lessons to the site, at the lowest rank. A lesson that the site has itself stays."""
    teaching = _Unrecorded(store, SITE, settings, "library", "")
    own = site.lessons.labels([lesson.id for lesson in lessons], "assumed")
    for lesson in lessons:
        if lesson.id not in own:
            copy = lesson._replace(
                rank="shared", correction=False, turn=0, earlier_turn=None, confirmed=False
            )
            copy = copy._replace(sender="", subject="")  # the site must not show what a user's mail said
            teaching.learn(site, copy, defer=len(lessons) > _MAX_SINGLE)
    if lessons and (surplus := site.size - settings.max_lessons) > 0:
        for id in reports.oldest_shared(site.sql, site.id, int(_SHARED_ROOM * settings.max_lessons), surplus):
            site.replace(site.lessons.get(id), None)
        teaching.make_room(site)


def remove_unbacked(site: Model) -> None:
    """Forget the shared lessons that no report stands behind any more."""
    for id in reports.unbacked(site.sql, site.id):
        site.replace(site.lessons.get(id), None)
        site.require_refit()
