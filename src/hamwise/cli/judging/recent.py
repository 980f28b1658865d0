"""`hamwise recent`: the list of the review page, in the terminal, as JSON or as a mail message."""

import argparse
import re
import time
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from hamwise.cli.opening import opened
from hamwise.cli.output import inform, report
from hamwise.engines.chain import probability
from hamwise.errors import InputError, UsageError
from hamwise.filter import Filter
from hamwise.formatting.dead_links import without_links
from hamwise.formatting.explanation_steps import score
from hamwise.formatting.senders import ID_CHARS, sender_line, subject_line
from hamwise.limits import DAY, MAX_PART_BYTES
from hamwise.review import messages
from hamwise.review.messages import Entry, Selection
from hamwise.wording import counted, local_time, printable

_MAX_IN_DIGEST = 200  # messages, which is more than anyone reads. The rest are only counted
_MAX_DIGEST_BYTES = MAX_PART_BYTES // 4  # even once it is encoded, hamwise must read all of it to know it
_SECONDS = {"m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_CALLED = {"spam": "junked", "unsure": "unsure", "ham": "called ham"}


def define_recent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verdict", type=str.lower, choices=list(_CALLED), help="only mail with this verdict on delivery"
    )
    parser.add_argument(
        "--since",
        type=_moment,
        metavar="WHEN",
        help="24h, 7d, today, yesterday, 2026-01-31 or '2026-01-31 08:00'",
    )
    parser.add_argument("--newest", action="store_true", help="the newest first, not the least certain")
    parser.add_argument("--digest", action="store_true", help="print a mail message, for `sendmail -t`")
    parser.add_argument("--to", metavar="ADDRESS", help="the digest's recipient, if that is not --user")
    parser.set_defaults(run=_recent)


def _moment(text: str) -> float:
    """Read the value of --since, in the local time zone unless it names another."""
    word = text.strip().lower()
    if word in _DAYS_AGO:
        word = (date.today() - timedelta(_DAYS_AGO[word])).isoformat()
    if span := re.fullmatch(r"([0-9]{1,6}) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?", word):
        return max(0.0, time.time() - int(span[1]) * _SECONDS[span[2][0]])
    try:
        return datetime.fromisoformat(word.upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError(
            f"{text[:40]!r} is not a time. Give 24h, 7d, today, yesterday or a date such as 2026-01-31"
        ) from None


def _recent(args: argparse.Namespace) -> None:
    if args.digest and args.json:
        raise UsageError("Choose --digest or --json, not both.")
    if args.to is not None and not args.digest:
        raise UsageError("--to names the recipient of a digest. Add --digest.")
    selection = Selection("time" if args.newest else "place", "", args.verdict or "", args.since or 0.0)
    with opened(args) as spam_filter:
        if not spam_filter.history.days:
            raise InputError("The history is turned off. Take `days = 0` out of [history] in hamwise.toml.")
        entries = messages.every(spam_filter, selection)
        if args.digest:
            print(_digest(args, spam_filter, entries).decode(), end="")
            return
        found = False
        for entry in entries:
            report(args, _record(entry), *_lines(entry, spam_filter.user))
            found = True
        if not found:
            inform(f"{_summary(args, spam_filter, Counter())}.")


def _lines(entry: Entry, viewer: str) -> list[str]:
    facts = [local_time(entry.time), score(entry.reason, entry.log_odds)]
    facts += [f"for {entry.user}"] * bool(entry.user and not viewer)
    facts += [f"learned as {entry.learned}"] * bool(entry.learned)
    facts.append(f"id {entry.id[:ID_CHARS]}")
    return [
        f"{entry.label:<6}  {subject_line(entry.subject)}",
        f"{'':<6}  {sender_line(entry.name, entry.senders.splitlines())}",
        f"{'':<6}  {', '.join(facts)}",
    ]


def _record(entry: Entry) -> dict[str, object]:
    return {
        "id": entry.id,
        "time": entry.time,
        "user": entry.user,
        "source": entry.source,
        "verdict": entry.label,
        "reason": entry.reason,
        "probability": probability(entry.log_odds),
        "log_odds": entry.log_odds,
        "learned": entry.learned or None,
        "name": entry.name,
        "senders": entry.senders.splitlines(),
        "subject": entry.subject,
    }


def _digest(args: argparse.Namespace, spam_filter: Filter, entries: Iterable[Entry]) -> bytes:
    from hamwise.review.digest import compose

    counts: Counter[str] = Counter()
    paragraphs: list[str] = []
    room = _MAX_DIGEST_BYTES
    for entry in entries:
        counts[entry.label] += 1
        if len(paragraphs) < _MAX_IN_DIGEST and room > 0:
            paragraphs.append(without_links("\n".join(map(printable, _lines(entry, spam_filter.user)))))
            room -= len(paragraphs[-1].encode())
    summary = _summary(args, spam_filter, counts)
    if left_out := counts.total() - len(paragraphs):
        paragraphs.append(f"The other {left_out:,} are on the review page.")
    if counts:
        order = "The newest come first" if args.newest else "The least certain come first"
        advice = "If a verdict is wrong, mark the message on the review page."
        paragraphs.insert(0, f"{order}. Links and addresses are broken up, to keep them harmless.\n{advice}")
    return compose(spam_filter, f"hamwise: {summary}", "\n\n".join([f"{summary}.", *paragraphs]), args.to)


def _summary(args: argparse.Namespace, spam_filter: Filter, counts: Counter[str]) -> str:
    since = local_time(max(args.since or 0.0, spam_filter.history.oldest))
    if not counts:
        return f"No mail was {_CALLED.get(args.verdict, 'judged')} since {since}"
    found = [
        f"{counted(counts[label], 'message')} {called}" for label, called in _CALLED.items() if counts[label]
    ]
    return f"{', '.join(found)} since {since}"
