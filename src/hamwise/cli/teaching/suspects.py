"""`hamwise suspects`: list the lessons whose labels look wrong, and settle them."""

import argparse
from collections.abc import Mapping

from hamwise.cli.opening import opened
from hamwise.cli.output import command, inform, report, undo_hint
from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.formatting.senders import ID_CHARS, is_id
from hamwise.review import suspects
from hamwise.review.suspects import Suspect
from hamwise.values import LABELS, Label, opposite
from hamwise.wording import counted, printable

_MAX_NAMED = 20  # after `train`; `suspects` lists them all


def define_suspects(parser: argparse.ArgumentParser) -> None:
    for label in ("spam", "ham"):
        parser.add_argument(
            f"--{label}",
            nargs="+",
            action="extend",
            default=[],
            metavar="ID",
            help=f"settle these suspects as {label}; `all` is every one that was taught as {opposite(label)}",
        )
    parser.set_defaults(run=_suspects)


def notice_lines(args: argparse.Namespace, found: list[Suspect], sources: Mapping[str, str]) -> list[str]:
    """Name suspects after `train`. `sources` says, by id, where each message was read from."""
    if not found:
        return []
    lines = [f"These labels look wrong. {_consequence(found)}"]
    lines += [f"  {_line(suspect)}  {printable(sources[suspect.id])}" for suspect in found[:_MAX_NAMED]]
    more = f"See all {len(found):,}, and settle them" if len(found) > _MAX_NAMED else "Settle them"
    return [*lines, f"{more} with: {command(args, 'suspects')}"]


def _suspects(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        found = suspects.listed(spam_filter)
        if not (args.spam or args.ham):
            _list(args, found)
            return
        labels: dict[str, Label] = {}
        for label in LABELS:
            for id in (
                id for given in getattr(args, label) for id in _named(spam_filter, given, label, found)
            ):
                if labels.setdefault(id, label) != label:
                    raise InputError(f"{id[:ID_CHARS]} is given as both spam and ham. Choose one label.")
        change = suspects.settle(spam_filter, labels)
    line = (
        f"Settled {counted(len(labels), 'suspect')}: {change.relabelled:,} relabelled, {change.known:,} kept."
    )
    report(args, change._asdict(), line + undo_hint(args, change.batch))


def _list(args: argparse.Namespace, found: list[Suspect]) -> None:
    for suspect in found:
        report(args, suspect._asdict(), _line(suspect))
    if not found:
        inform("No lesson looks wrong.")
    elif not args.json:
        settle = command(args, "suspects --spam ID... --ham ID...")
        inform(_consequence(found), f"Say what each really is: {settle}")


def _named(spam_filter: Filter, given: str, label: Label, found: list[Suspect]) -> list[str]:
    """Return the ids that one word of the command line stands for."""
    word = given.strip().lower()
    if word == "all":
        return [suspect.id for suspect in found if suspect.label != label]
    matches = [suspect.id for suspect in found if len(word) >= ID_CHARS and suspect.id.startswith(word)]
    if not matches and is_id(word):
        matches = [lesson.id for lesson in suspects.lessons_by_id(spam_filter, word)]
    if len(matches) != 1:
        raise InputError(f"{given[:40]!r} is not the id of one suspect. `hamwise suspects` lists them.")
    return matches


def _line(suspect: Suspect) -> str:
    about = printable(f"{suspect.sender}  {suspect.subject}".strip())
    mismatch = f"{suspect.rank} as {suspect.label}, looks like {opposite(suspect.label)}"
    return f"{suspect.id[:ID_CHARS]}  {mismatch}  {about}"


def _consequence(found: list[Suspect]) -> str:
    if all(suspect.counts for suspect in found):
        return (
            "They were stated, so they count all the same."
            if all(s.rank == "stated" for s in found)
            else "They count until you relabel them."
        )
    stated = ", apart from those that were stated" * any(suspect.counts for suspect in found)
    return f"They do not count until you settle them{stated}."
