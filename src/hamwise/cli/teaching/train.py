"""`hamwise train`: learn from mailboxes, messages or texts, as one batch."""

import argparse
from collections.abc import Iterable, Iterator

from hamwise.cli.opening import opened
from hamwise.cli.output import complain, inform, report, tracked, undo_hint
from hamwise.cli.teaching import sources
from hamwise.cli.teaching.status import missing_lines
from hamwise.cli.teaching.suspects import notice_lines
from hamwise.errors import UsageError
from hamwise.filter.parallel import read_all
from hamwise.mail.mime import attached_messages, has_outlook_item
from hamwise.mailboxes import Plan, Skipped
from hamwise.mailboxes.entries import skipped as skip
from hamwise.review import suspects
from hamwise.text import Text
from hamwise.values import Change, Label, Origin, Reading
from hamwise.verdict.correspondents.recording import SentMail
from hamwise.wording import counted

_MAX_PATHS_NOTED = 12  # for each flag, in the batch's note; more come from a wildcard, and are counted


def define_train(parser: argparse.ArgumentParser) -> None:
    sources.add_arguments(parser)
    parser.add_argument(
        "--attached", action="store_true", help="learn the messages attached to these instead"
    )
    parser.add_argument("--dry-run", action="store_true", help="print the plan and learn nothing")
    parser.set_defaults(run=_train)


def _train(args: argparse.Namespace) -> int:
    if args.text and args.attached:
        raise UsageError("A text has no attachments. Give --text or --attached, not both.")
    with opened(args) as spam_filter:
        plan = sources.plan_from(args, spam_filter.settings)
        if args.dry_run:
            return _dry_run(args, plan)
        if args.paths or any(row.label is None for row in plan.rows):
            inform(*sources.plan_lines(plan))
        skipped, sent = sources.SkipTally(), SentMail(spam_filter)
        read_from: dict[str, str] = {}
        readings = sent.noting_lists(
            _noting_sources(read_all(_messages(args, plan, skipped, sent)), read_from)
        )
        lessons = tracked(readings, "Learning", plan.total)
        origin: Origin = "pipe" if args.spam == ["-"] else "command"
        change = spam_filter.learn_all(lessons, rank=plan.rank, note=_note(args), origin=origin)
        if letters := sent.record():
            inform(f"Read {counted(letters, 'sent message')}, so that the answers will not be junked.")
        status = spam_filter.status()
        new_suspects = [suspect for suspect in suspects.listed(spam_filter) if suspect.id in read_from]

    taken = change.learned + change.relabelled + change.known
    if taken or args.json:
        record = {**_record(change, skipped.total), "reasons": skipped.counts}
        record["suspects"] = [
            suspect._asdict() | {"source": read_from[suspect.id]} for suspect in new_suspects
        ]
        report(args, record, _summary(change) + undo_hint(args, change.batch))
    problems = sources.skipped_lines(skipped)
    if change.skipped:
        problems.append(
            f"Skipped {counted(change.skipped, 'message')} given as both spam and ham (choose one label),"
            " or written by `hamwise recent --digest`."
        )
    if taken:
        inform(
            *problems,
            *([] if args.json else notice_lines(args, new_suspects, read_from) + missing_lines(args, status)),
        )
        return 0
    if letters and not problems:
        return 0
    for line in problems or ["The folders that would be learned hold no messages."]:
        complain(line)
    return 1


def _dry_run(args: argparse.Namespace, plan: Plan) -> int:
    """Print the plan and what would be skipped. Fail, as `train` would, if the skips leave nothing."""
    problems = sources.skipped_lines(plan.skipped)
    failed = bool(problems) and plan.total == 0
    if plan.rows or args.json:
        rows = [row._asdict() for row in plan.rows]
        record = {
            **_record(Change(), plan.skipped.total),
            "reasons": plan.skipped.counts,
            "suspects": [],
            "plan": rows,
        }
        report(args, record, *sources.plan_lines(plan), "Nothing was learned.")
    for line in problems:
        (complain if failed else inform)(line)
    return int(failed)


def _messages(
    args: argparse.Namespace, plan: Plan, skipped: sources.SkipTally, sent: SentMail
) -> Iterator[tuple[bytes | Text, tuple[Label, str]]]:
    for item in plan.messages(on_sent=lambda entry: sent.add(entry.raw)):
        if isinstance(item, Skipped):
            skipped.add(item)
            continue
        entry, label = item
        raws = attached_messages(entry.raw) if args.attached else [entry.raw]
        if args.attached and has_outlook_item(entry.raw):
            advice = "has an Outlook .msg file attached. Save that, and convert it with `msgconvert`."
            skipped.add(skip(entry.source, "outlook", advice))
        elif not raws:
            skipped.add(
                skip(
                    entry.source, "nothing-attached", "has no message attached. Forward it as an attachment."
                )
            )
        yield from ((sources.as_message(raw, is_text=args.text), (label, entry.source)) for raw in raws)


def _noting_sources(
    readings: Iterable[tuple[Reading, tuple[Label, str]]], read_from: dict[str, str]
) -> Iterator[tuple[Reading, Label]]:
    """Pass the lessons on, and note in `read_from` where each came from, in case it proves a suspect."""
    for reading, (label, source) in readings:
        read_from[reading.id] = source
        yield reading, label


def _record(change: Change, unread: int) -> dict[str, object]:
    return {**change._asdict(), "skipped": change.skipped + unread}


def _summary(change: Change) -> str:
    line = f"Learned {counted(change.learned, 'message')}"
    if change.relabelled:
        line += f", relabelled {change.relabelled:,}"
    if change.known:
        line += f"; {change.known:,} already known"
    if change.forgotten:
        line += f"; dropped the {change.forgotten:,} oldest, to stay within `max_lessons`"
    return f"{line}."


def _note(args: argparse.Namespace) -> str:
    words = ["train", "--text" if args.text else ""]
    for flag, paths in (("--spam", args.spam), ("--ham", args.ham), ("", args.paths)):
        if paths:
            words += [flag, *paths[:_MAX_PATHS_NOTED]]
            words += [f"and {len(paths) - _MAX_PATHS_NOTED:,} more"] * (len(paths) > _MAX_PATHS_NOTED)
    return " ".join(filter(None, words))
