"""`hamwise classify` and `hamwise tokens`: a result for each message, in the order given."""

import argparse
import os
from functools import cache, partial

from hamwise.cli.opening import add_engine, messages
from hamwise.cli.output import complain_untrained, report, tracked
from hamwise.cli.teaching.sources import add_text_flag
from hamwise.engines.unseen_words import attached_and_quoted
from hamwise.filter import Filter
from hamwise.filter.parallel import in_parallel, read_all
from hamwise.formatting.json_records import verdict_record
from hamwise.text import Text
from hamwise.values import Verdict, every_token

_PATHS_HELP = "messages, mailboxes or folders; standard input if there are none"


def define_classify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help=_PATHS_HELP)
    add_text_flag(parser)
    add_engine(parser)
    parser.set_defaults(run=_classify)


def define_tokens(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help=_PATHS_HELP)
    add_text_flag(parser)
    parser.set_defaults(run=_tokens)


def _classify(args: argparse.Namespace) -> None:
    _filter.cache_clear()
    with _filter(args.home, args.user) as spam_filter:  # the store is not touched before the workers start
        results = in_parallel(
            partial(_verdicts, args.home, args.user, args.engine), messages(args.paths, is_text=args.text)
        )
        untrained = False
        for verdict, source in results if os.isatty(1) else tracked(results, "Judging"):
            report(
                args,
                verdict_record(verdict, source),
                f"{verdict.label:<6}  {verdict.probability:.4f}  {source}",
            )
            untrained |= verdict.reason == "untrained"
    if untrained:
        complain_untrained(args, spam_filter.store.name)


@cache
def _filter(home: str | None, user: str | None) -> Filter:
    """Return the filter of this process. Each worker opens its own, once."""
    return Filter(home, user)


def _verdicts(
    home: str | None, user: str | None, engine: str | None, raws: list[bytes | Text]
) -> list[Verdict]:
    return _filter(home, user).classify_all(raws, engine=engine)


def _tokens(args: argparse.Namespace) -> None:
    for reading, source in read_all(messages(args.paths, is_text=args.text)):
        own, others = every_token(reading.groups), attached_and_quoted(reading)
        record = {"source": source, "id": reading.id, "tokens": own + others, "only_towards_spam": others}
        lines = [*(f"  {token}" for token in own), *(f"  {token} (only towards spam)" for token in others)]
        report(args, record, source, *lines)
