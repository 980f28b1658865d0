"""`hamwise recent`: the list of the review page, in the terminal, as JSON or as a mail message."""

import argparse
import re
import time
from collections import Counter
from datetime import date, datetime, timedelta

from hamwise.cli.opening import opened
from hamwise.cli.output import inform, report
from hamwise.engines.chain import probability
from hamwise.errors import InputError, UsageError
from hamwise.formatting.recent_mail import CALLED, entry_lines, totals_line
from hamwise.limits import DAY
from hamwise.review import messages
from hamwise.review.messages import Entry, Selection

_SECONDS = {"m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_DAYS_AGO = {"today": 0, "yesterday": 1}


def define_recent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verdict", type=str.lower, choices=list(CALLED), help="only mail with this verdict on delivery"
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
            from hamwise.formatting.digest import digest

            print(digest(spam_filter, entries, selection, args.to).decode(), end="")
            return
        found = False
        for entry in entries:
            report(args, _record(entry), *entry_lines(entry, spam_filter.user))
            found = True
        if not found:
            since = max(selection.since, spam_filter.history.oldest)
            inform(f"{totals_line(Counter(), selection.kind, since)}.")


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
