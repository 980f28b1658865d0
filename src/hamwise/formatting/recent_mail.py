"""Recent mail as plain text, for `hamwise recent` and the digest."""

from collections import Counter

from hamwise.formatting.explanation_steps import score
from hamwise.formatting.senders import ID_CHARS, sender_line, subject_line
from hamwise.store.history.recent import Entry
from hamwise.wording import counted, local_time

CALLED = {"spam": "junked", "unsure": "unsure", "ham": "called ham"}


def entry_lines(entry: Entry, viewer: str) -> list[str]:
    facts = [local_time(entry.time), score(entry.reason, entry.log_odds)]
    facts += [f"for {entry.user}"] * bool(entry.user and not viewer)
    if entry.learned:
        is_rescued = (entry.label, entry.learned) == ("spam", "ham")
        facts.append("rescued: " * is_rescued + f"learned as {entry.learned}")
    facts.append(f"id {entry.id[:ID_CHARS]}")
    return [
        f"{entry.label:<6}  {subject_line(entry.subject)}",
        f"{'':<6}  {sender_line(entry.name, entry.senders.splitlines())}",
        f"{'':<6}  {', '.join(facts)}",
    ]


def totals_line(counts: Counter[str], verdict: str, since: float) -> str:
    """Say how many messages got each verdict. `verdict` is the one that was asked for, or ""."""
    if not counts:
        return f"No mail was {CALLED.get(verdict, 'judged')} since {local_time(since)}"
    found = [
        f"{counted(counts[label], 'message')} {called}" for label, called in CALLED.items() if counts[label]
    ]
    return f"{', '.join(found)} since {local_time(since)}"
