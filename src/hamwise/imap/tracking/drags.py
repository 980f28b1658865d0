"""Decide what a new copy means: new mail, a drag by the user, or neither.

Only a person's act may become a stated lesson. So a copy counts as dragged only if an earlier copy of the
same delivery has left the other side, and nothing else explains that. In doubt it means nothing.
A drag that is only inferred from a gap in the inbox's UIDs teaches with the lower rank `filed`.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Literal

from hamwise.imap.connection.client import FILED
from hamwise.imap.session import Session
from hamwise.imap.tracking.folders import INBOX
from hamwise.imap.tracking.match_copies import Marks, Origin
from hamwise.imap.tracking.other_accounts import Source
from hamwise.store.watcher.state import Copy, Cursor

WAIT_SECONDS = 600  # for the original to go, in a move by copy and delete; after that it was only a copy
_FRESH_SECONDS = 600  # a message with a date this close to now has only just been delivered

Meaning = Literal[
    "arrival",  # new mail in the inbox
    "provider",  # new mail that the provider has put in Junk
    "spam",  # the user dragged it to Junk
    "unseen_spam",  # the user dragged it to Junk before the watcher had seen it
    "ham",  # the user dragged it out of Junk or the unsure folder
    "waiting",  # it may be the first half of a drag
    "unidentified",  # as for ham, but to a folder that may be a Trash
    "placed",  # the user put it in the inbox, and that is no lesson
    "unsure",  # it has come to the unsure folder
    "nothing",
]


def find_meanings(
    session: Session, copies: Mapping[Copy, Marks], origins: Mapping[Copy, Origin]
) -> dict[Meaning, list[Copy]]:
    """Group new copies, which are all in one folder, by what they mean."""
    cursors = session.state.cursors()
    reappeared = Counter(origins[copy].copy.folder for copy in copies if copy in origins)
    meanings: dict[Meaning, list[Copy]] = defaultdict(list)
    strangers = [copy for copy in copies if copy not in origins and copy.side == "kept"]
    sources = session.others.sources(strangers, {copy for copy in strangers if copies[copy].handled})
    for copy, marks in copies.items():
        origin = origins.get(copy)
        emptied_at = origin and _emptied_at(copy, origin, cursors, reappeared)
        if copy.side == "unsure":
            meanings["unsure"].append(copy)
        elif not origin or _is_own_delivery(copy, marks, origin, emptied_at):
            meanings[_meaning_without_origin(copy, marks, sources.get(copy))].append(copy)
        elif copy.folder != INBOX and copy.side == "kept" and _has_lost_folder(session, origin, cursors):
            meanings["nothing"].append(copy)  # Junk may have been renamed first, to an ordinary folder
        else:
            meanings[_meaning_of_move(copy, marks, origin, emptied_at)].append(copy)
    if any(session.folders.roles.get(copy.folder) == "unnamed" for copy in meanings["ham"]):
        meanings["unidentified"] = meanings.pop("ham")
    return meanings


def has_waited_enough(copy: Copy) -> bool:
    """Return whether a copy has waited too long for its original to go, and so was only copied."""
    return time.time() - copy.time > WAIT_SECONDS


def _meaning_without_origin(copy: Copy, marks: Marks, source: Source | None) -> Meaning:
    """Decide what a copy is that has not been seen in this account before."""
    if source == "rescued":
        return "ham"
    if source == "copied" and not has_waited_enough(copy):
        return "waiting"
    if source or marks.filed:  # the keyword may be that of a watcher on another computer
        return "placed" if copy.folder == INBOX else "nothing"
    if copy.side == "junk":
        return "unseen_spam" if copy.by_hand else "provider"
    return "arrival" if copy.folder == INBOX else "nothing"


def _meaning_of_move(copy: Copy, marks: Marks, origin: Origin, emptied_at: float | None) -> Meaning:
    """Decide whether a copy that came from elsewhere was dragged by the user.

    The watcher's own moves mean nothing here, as it changes the original's side before it moves it.
    """
    if origin.copy.side == copy.side:
        return "nothing"
    if copy.side == "junk" and marks.filed and origin.copy.state != "rescued":
        return "nothing"
    if not origin.has_left:
        return "nothing" if has_waited_enough(copy) else "waiting"
    if origin.copy.state == "moving" and copy.side == "kept" and copy.folder != INBOX:
        return "nothing"  # our move may never have been made, and then this came from the inbox
    if emptied_at and (emptied_at > copy.time or (emptied_at < copy.time and origin.present)):
        return "nothing"  # it is a copy, and the original was thrown out with the rest of its folder
    return "spam" if copy.side == "junk" else "ham"


def _is_own_delivery(copy: Copy, marks: Marks, origin: Origin, emptied_at: float | None) -> bool:
    """Return whether a copy was delivered separately, although nothing in its header shows that."""
    if not origin.has_left and origin.copy.time == copy.time:
        return True  # they turned up together, so a rule of the server made two
    if marks.handled or (origin.has_left and origin.copy.side == copy.side):
        return False
    # A copy or a move keeps the message's date, and a delivery gives it a new one.
    if all(other.arrived != copy.arrived for other in (*origin.departed, *origin.present)):
        # Some programs upload without the date, so a message that has just left Junk is taken for rescued.
        return not origin.has_left or copy.side == "junk" or bool(emptied_at)
    if origin.has_left or copy.folder != INBOX:
        return False
    if origin.copy.folder == INBOX:
        return True
    is_fresh = abs(copy.time - copy.arrived) < _FRESH_SECONDS
    lacks_keyword = FILED.lower() in origin.present[origin.copy]  # which a copy would have kept
    return is_fresh and (origin.copy.side == "kept" or lacks_keyword or has_waited_enough(copy))


def _has_lost_folder(session: Session, origin: Origin, cursors: Mapping[str, Cursor]) -> bool:
    """Return whether the original's folder has gone, or has been replaced by another of its name."""
    folder, cursor = origin.copy.folder, cursors.get(origin.copy.folder)
    return not (session.folders.is_watched(folder) and cursor and cursor.validity == origin.copy.validity)


def _emptied_at(
    copy: Copy, origin: Origin, cursors: Mapping[str, Cursor], reappeared: Mapping[str, int]
) -> float | None:
    """Return when the original's folder was emptied, if that is how the original left."""
    cursor = cursors.get(origin.copy.folder)
    if not (origin.has_left and cursor and cursor.emptied_at > origin.copy.time):
        return None
    # A folder also becomes empty when its last messages are dragged out, but then they all reappear.
    was_dragged_out = cursor.emptied_at >= copy.time and cursor.emptied <= reappeared[origin.copy.folder]
    return None if was_dragged_out else cursor.emptied_at
