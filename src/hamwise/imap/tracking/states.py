"""The states of a copy, and every transition between them.

IMAP does not report moves: a moved message just turns up in another folder under a new number. So the
watcher keeps a row for each *copy*, which is one message at one place on the server, and works in steps:

1. `folder_scan` lists what has appeared in each folder, as copies in the state `new`. `unseen_moves`
   marks those that a person may have moved since the last look.
2. `new_copies` fetches those that may matter. `match_copies` finds where each was seen before, and `drags`
   decides whether it is new mail, a move by the user, or neither. The user's moves become lessons.
3. `arrivals` judges new mail. It, `corrections` and `sweep` ask for moves, which `moves` carries out.
4. `assumed_lessons` learns from verdicts that the user has let stand, and `deletions` from deleted mail.

A state is saved only after the work that leads to it is done, and all work can be done twice without harm.
The watcher can therefore be killed at any moment. For the same reason a refusal by the server is no
transition: the copy keeps its state, and `retries` says when to try again.

Every change of state goes through `after`.
"""

from collections.abc import Mapping
from typing import Literal

from hamwise.store.watcher.state import Copy

State = Literal[
    "new",  # Listed, but not yet looked at.
    "old",  # It was there before the watcher was. The first run may learn from it.
    "waiting",  # Its original is still in place, so it may be the first half of a move by copy and delete.
    "unjudged",  # New mail that still needs a verdict, after a failure or a dry run.
    "due",  # To be moved to its `target`.
    "moving",  # The move was begun, and the server may or may not have made it.
    "moved",  # The watcher moved it. At the target it is another copy.
    "candidate",  # It becomes an assumed lesson if the user leaves it on its side for some days.
    "assumed",  # It became an assumed lesson within the last day, and counts towards the daily limit.
    "unsure",  # It becomes an assumed spam lesson if the user deletes it.
    "discarded",  # It became such a lesson, which is forgotten if the user soon keeps mail from its sender.
    "spared",  # The user has answered it, flagged it, or may have put it here. It is never moved unasked.
    "rescued",  # The user took it out of Junk or the unsure folder.
    "done",  # Nothing is left to do. The row stays, so that the message is recognised if it is moved.
]

Trigger = Literal[
    "found_by_first_run",
    "means_nothing",
    "gone",
    "original_remains",
    "wait_ended",
    "dragged_to_junk",
    "dragged_from_junk",
    "junked_by_provider",
    "judged_ham",
    "judged_unsure",
    "deleted_unseen",
    "kept_by_user",
    "left_in_place",
    "verdict_put_off",
    "move_wanted",
    "move_begun",
    "move_confirmed",
    "move_failed",
    "target_withdrawn",
    "corrected",
    "learned",
    "expired",
    "unreadable",
]

FIRST_STATE: State = "new"
UNFINISHED: tuple[State, ...] = ("new", "waiting", "unjudged", "due", "moving")

# What can follow from judging new mail.
_VERDICTS: Mapping[Trigger, State] = {
    "judged_ham": "candidate",
    "judged_unsure": "unsure",
    "kept_by_user": "spared",
    "left_in_place": "done",
    "verdict_put_off": "unjudged",
}
# What the review page or a sweep can ask for, at any time except in the middle of a move.
_REQUESTS: Mapping[Trigger, State] = {"corrected": "done", "move_wanted": "due"}

TRANSITIONS: Mapping[State, Mapping[Trigger, State]] = {
    "new": {
        "found_by_first_run": "old",
        "means_nothing": "done",
        "original_remains": "waiting",
        "dragged_to_junk": "done",
        "dragged_from_junk": "rescued",
        "junked_by_provider": "candidate",
        "deleted_unseen": "unsure",
        **_VERDICTS,
        **_REQUESTS,
    },
    "old": {"unreadable": "done", **_REQUESTS},
    "waiting": {"wait_ended": "new", **_REQUESTS},
    "unjudged": {"gone": "done", **_VERDICTS, **_REQUESTS},
    "due": {"move_begun": "moving", "left_in_place": "done", "target_withdrawn": "unjudged", **_REQUESTS},
    "moving": {"move_confirmed": "moved", "move_failed": "due"},
    "moved": _REQUESTS,  # The user can bring back an original that was only marked as deleted.
    "candidate": {"learned": "assumed", "means_nothing": "done", "expired": "done", **_REQUESTS},
    "assumed": {"expired": "done", **_REQUESTS},
    "unsure": {"learned": "discarded", "means_nothing": "done", "expired": "done", **_REQUESTS},
    "discarded": {"expired": "done", **_REQUESTS},
    "spared": _REQUESTS,
    "rescued": {**_REQUESTS, "corrected": "rescued"},
    "done": _REQUESTS,
}

_NEXT: Mapping[tuple[str, Trigger], State] = {
    (state, trigger): following for state, row in TRANSITIONS.items() for trigger, following in row.items()
}


def after(copy: Copy, trigger: Trigger) -> Copy:
    """Return the copy in its next state, for the caller to save. A step that the table lacks is a bug."""
    return copy._replace(state=_NEXT[copy.state, trigger])
