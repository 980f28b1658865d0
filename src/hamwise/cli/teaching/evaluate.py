"""`hamwise evaluate`: replay labelled mail, and print or write the error rates."""

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal

from hamwise.cli.output import inform, report, tracked
from hamwise.cli.teaching import sources
from hamwise.errors import InputError, UsageError
from hamwise.evaluation import wording
from hamwise.evaluation.arrival import in_date_order
from hamwise.evaluation.index import in_index_order, read_index
from hamwise.evaluation.results import Result, record_of, result_of
from hamwise.evaluation.trial import Case, Judged, judge_each
from hamwise.mailboxes import Plan, Skipped
from hamwise.settings import Settings, find_home, load_settings
from hamwise.text import Text
from hamwise.values import ENGINES
from hamwise.wording import counted

_SUSPECTS_SHOWN = 5  # on a terminal; the report and --json have more
_SUBJECT_SHOWN = 50  # characters of a suspect's subject, so that its line fits a terminal


def define_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--index",
        metavar="FILE",
        help="lines of `spam PATH` or `ham PATH`, in order; Spam or Ham only scores",
    )
    sources.add_arguments(parser)
    parser.add_argument(
        "--engine", type=str.lower, choices=(*ENGINES, "all"), help="instead of the one in the settings"
    )
    parser.add_argument(
        "--ham-loss",
        type=_percentage,
        default="0.1",
        metavar="PERCENT",
        help="find the cut-off that loses at most this percentage of ham (default: 0.1)",
    )
    parser.add_argument("--scores", metavar="FILE", help="write `label log_odds` for each message, in order")
    parser.add_argument("--report", metavar="FILE", help="write an HTML page with plots")
    parser.set_defaults(run=_evaluate)


def _percentage(text: str) -> Decimal:
    if not (match := re.fullmatch(r"\s*(\d\d?|\d{0,2}[.,]\d{1,12})\s*%?\s*", text)):
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a percentage below 100, such as 0.1")
    return Decimal(match[1].replace(",", "."))


def _evaluate(args: argparse.Namespace) -> None:
    _check_usage(args)
    settings = load_settings(find_home(args.home))
    engines = ENGINES if args.engine == "all" else [args.engine or settings.engine]
    if args.report is not None:
        from hamwise.evaluation.report import page  # slow, and fails now if the extra is missing

    with _reserved(args.scores), _reserved(args.report):
        replay = _replay_mailboxes if args.index is None else _replay_index
        judged = replay(args, settings, engines)
        results = [result_of(judged, column, settings, args.ham_loss) for column in range(len(engines))]
        if args.scores:
            _write(args.scores, "".join(map(_score_line, judged)))
        if args.report:
            _write(args.report, page(results, settings))
    if not args.json:
        print(wording.heading(results[0], settings), *wording.notes(results[0]), sep="\n")
    for result in results:
        report(args, record_of(result), *_lines(result, settings))


def _check_usage(args: argparse.Namespace) -> None:
    mailboxes = [*args.spam, *args.ham, *args.paths]
    if args.index is None and not mailboxes:
        raise UsageError(
            "No mail was given. Give a mailbox with a Junk folder, --spam and --ham, or --index FILE."
        )
    if args.index is not None and (mailboxes or args.spam_folder or args.ham_folder or args.skip_folder):
        raise UsageError("--index names all the mail. Give it without other paths or folders.")
    if args.scores and args.report and os.path.realpath(args.scores) == os.path.realpath(args.report):
        raise _overwritten(args.scores)
    _protect(args, [args.index] if args.index else mailboxes)


def _protect(args: argparse.Namespace, inputs: Sequence[str]) -> None:
    """Refuse an output file that is among the inputs, so that `--scores Mail/Inbox` destroys no mailbox."""
    for output in (args.scores, args.report):
        if output and os.path.isfile(output) and os.path.getsize(output):
            target = os.path.realpath(output)
            for path in map(os.path.realpath, inputs):
                if target == path or target.startswith(os.path.join(path, "")):
                    raise _overwritten(output)


def _overwritten(path: str) -> UsageError:
    return UsageError(f"{path} is in use here, and would be overwritten. Choose another name or folder.")


def _replay_index(args: argparse.Namespace, settings: Settings, engines: Sequence[str]) -> list[Judged]:
    cases = read_index(args.index)
    _protect(args, [case.source for case in cases])
    readings = in_index_order(cases, is_text=args.text)
    return list(tracked(judge_each(readings, settings, engines), "Replaying", len(cases)))


def _replay_mailboxes(args: argparse.Namespace, settings: Settings, engines: Sequence[str]) -> list[Judged]:
    plan = sources.plan_from(args, settings)
    if args.paths or any(row.label is None for row in plan.rows):
        inform(*sources.plan_lines(plan))
    with in_date_order(tracked(_cases(plan, is_text=args.text), "Reading", plan.total)) as timeline:
        if timeline.undated and not args.text:
            inform(
                f"Spread evenly among the rest, for want of a date: {counted(timeline.undated, 'message')}."
            )
        return list(tracked(judge_each(timeline.messages, settings, engines), "Replaying", timeline.total))


def _cases(plan: Plan, *, is_text: bool) -> Iterator[tuple[bytes | Text, Case]]:
    skipped = sources.SkipTally()
    for item in plan.messages():
        if isinstance(item, Skipped):
            skipped.add(item)
        else:
            yield sources.as_message(item[0].raw, is_text=is_text), Case(item[0].source, item[1])
    inform(*sources.skipped_lines(skipped))


@contextmanager
def _reserved(path: str | None) -> Iterator[None]:
    """Open an output file before the replay, so that a bad path fails early. On failure, remove a new one."""
    if path is None:
        yield
        return
    is_new = not os.path.lexists(path)
    with _writing(path):
        held = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)  # kept open, or a pipe's reader would leave
    try:
        with open(held, "wb"):  # closed before the removal, as Windows cannot remove an open file
            yield
    except BaseException:
        if is_new and not os.path.getsize(path):
            os.remove(path)
        raise


def _write(path: str, text: str) -> None:
    with _writing(path), open(path, "w", encoding="utf-8") as file:
        file.write(text)


@contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path or 'to an empty path'}: {error.strerror}. Choose another path."
        ) from error


def _score_line(message: Judged) -> str:
    return " ".join([message.label, *(repr(verdict.log_odds) for verdict in message.verdicts)]) + "\n"


def _lines(result: Result, settings: Settings) -> Iterator[str]:
    yield ""
    yield f"{result.engine:<23}  95% interval"
    for name, value, interval, detail in wording.measures(result):
        yield f"  {name:<12}{value:>9}  {interval:<21}  {detail}"
    action, lines, effect = wording.advice(result, settings)
    yield from ("", f"  {action}", *(f"    {line}" for line in lines), *([f"  {effect}"] if effect else ()))
    if result.suspects:
        yield from ("", "  Labels that look wrong, with the log-odds of spam:")
    for source, subject, label, log_odds in result.suspects[:_SUSPECTS_SHOWN]:
        yield f"    {label:<4} {log_odds:+7.1f}  {source}  {subject[:_SUBJECT_SHOWN]}".rstrip()
    if len(result.suspects) > _SUSPECTS_SHOWN:
        yield "    --report and --json list more."
