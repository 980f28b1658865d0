"""Work out what would be learned from some paths, and refuse where that would be a guess."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hamwise.errors import InputError, UsageError
from hamwise.mailboxes.entries import Entry, Skipped, SkipTally, display_name
from hamwise.mailboxes.labelling import Labeller, Placed, Source
from hamwise.mailboxes.names import FolderNames, Roles, decoded
from hamwise.mailboxes.reading import no_messages
from hamwise.mailboxes.tree import roots
from hamwise.values import Label, Rank
from hamwise.wording import printable

_MAX_ROWS = 60  # of a plan, which is about a screen; beyond it the smallest folders are added up
_MAX_NAMES_SHOWN = 12  # in a one-line error
_MAX_LABELS_KEPT = 1000  # unknown labels kept for that error; senders can make up any number of them


class Row(NamedTuple):
    """One line of a plan: how many messages of a folder get one label."""

    folder: str
    label: Label | None  # None: passed over
    count: int | None  # type: ignore[assignment]  # None for a pipe, which cannot be read twice


class Plan(NamedTuple):
    """What would be learned from some paths."""

    rows: tuple[Row, ...]
    total: int | None  # messages to learn; None if a pipe is among the paths
    rank: Rank
    sources: tuple[Source, ...]
    names: FolderNames
    skipped: SkipTally  # what the first pass could not read

    def messages(
        self, on_sent: Callable[[Entry], object] | None = None
    ) -> Iterator[tuple[Entry, Label] | Skipped]:
        """Read the paths again, and yield each message to learn with its label.

        `on_sent` is called with each message that the user sent. Those are not yielded, unless the user
        named their folder as ham. Mail that came or went since the plan was made makes `total` inexact.
        """
        roles = Roles(self.names)
        for source in self.sources:
            lessons = Labeller(source, roles).lessons(on_sent)
            if source.root.kind == "stream":
                lessons = _unless_empty(source, lessons)
            yield from lessons


def plan(spam: Sequence[str], ham: Sequence[str], bare: Sequence[str], names: FolderNames) -> Plan:
    """Count and label the mail. Raises InputError where a path is missing, empty or cannot be labelled."""
    if bare and (spam or ham):
        raise UsageError("Bare paths cannot be mixed with --spam or --ham. Put each path after one of them.")
    stated: list[Label | None] = []
    groups: dict[Label | None, Sequence[str]] = {"spam": spam, "ham": ham, None: bare}
    for label, paths in groups.items():
        stated += [label] * len(paths)
    sources = tuple(map(Source, roots([*spam, *ham, *bare]), stated))

    roles, survey = Roles(names), _Survey()
    for source in sources:
        survey.add(source, roles, only_path=len(groups[source.stated]) == 1)
    piped = any(source.root.kind == "stream" for source in sources)
    if not piped and (unmet := roles.unmet()):
        raise InputError(f"No folder or Gmail label is called {_listed(unmet)}. Check the spelling.")
    if survey.refusal:
        raise survey.refusal
    if bare and survey.unknown_folders and not survey.has_junk:
        raise InputError(
            f"No Junk folder was recognised among {_listed(survey.unknown_folders)}. Name it with "
            "--spam-folder NAME or, if none of them holds spam, give the path after --ham."
        )
    rows = _shortened([Row(folder, label, count) for (folder, label), count in survey.counts.items()])
    total = None if piped else sum(row.count or 0 for row in rows if row.label)
    return Plan(tuple(rows), total, "filed" if bare else "stated", sources, names, survey.skipped)


class _Survey:
    """The counts and the problems that a first pass over the paths finds."""

    def __init__(self) -> None:
        self.counts: dict[tuple[str, Label | None], int | None] = {}
        self.unknown_folders: dict[str, None] = {}
        self.skipped = SkipTally()
        self.has_junk = False
        self.refusal: InputError | None = None

    def add(self, source: Source, roles: Roles, *, only_path: bool) -> None:
        """Count the mail of one path. `only_path` says that no other path was given with its label."""
        root = source.root
        if root.kind == "stream":
            if not source.stated:
                raise _cannot_label(source)
            self.counts[display_name(root.path), source.stated] = None
            return
        messages, recognised, problem = 0, False, None
        languages = _LabelLanguages(roles)
        for item in Labeller(source, roles).survey():
            if isinstance(item, Skipped):
                self.skipped.add(item)
                problem = item if not problem or problem.reason == "not-mail" else problem
                continue
            messages += item.entry is not None
            recognised = recognised or item.role is not None
            languages.add(item)
            self._count(item)
        if not messages and (problem is None or root.kind == "directory"):
            raise no_messages(root, cause=problem)
        if not messages and problem and problem.reason == "empty" and only_path:
            raise no_messages(root)  # one empty file among many is only skipped
        if source.stated != "spam":
            self.refusal = self.refusal or languages.refusal()
        if messages and not recognised and not source.stated:
            self.refusal = self.refusal or _cannot_label(source, self.unknown_folders)

    def _count(self, item: Placed) -> None:
        self.has_junk = self.has_junk or item.role == "spam"
        if item.entry is None and item.role != "spam":
            return  # of the empty folders only Junk is worth a row
        name = item.folder.path + (f" [{item.part}]" if item.part else "")
        self.counts[name, item.label] = (self.counts.get((name, item.label)) or 0) + (item.entry is not None)
        if item.role is None and item.label and not item.labels:
            self.unknown_folders["/".join(item.folder.names)] = None


class _LabelLanguages:
    """Finds Gmail exports whose labels are in an unknown language, so that spam would be learned as ham."""

    def __init__(self, roles: Roles) -> None:
        self._roles = roles
        self._unknown: dict[str, Counter[str]] = {}
        self._understood: set[str] = set()

    def add(self, item: Placed) -> None:
        path = item.folder.path
        if not item.labels or path in self._understood:
            return
        # "Spam" is the same in many languages, so it does not show that their Trash would be recognised.
        if item.role in ("kept", "aside") or any(self._roles.given([label]) for label in item.labels):
            self._understood.add(path)
            self._unknown.pop(path, None)
        elif (
            item.role is None and len(labels := self._unknown.setdefault(path, Counter())) < _MAX_LABELS_KEPT
        ):
            labels.update(item.labels)

    def refusal(self) -> InputError | None:
        for path, labels in self._unknown.items():
            return InputError(
                f"{printable(path)} has Gmail labels that hamwise does not know: "
                f"{_listed(label for label, _ in labels.most_common())}. Name the one for spam with "
                "--spam-folder, those for trash, drafts and sent mail with --skip-folder, "
                "or one for good mail with --ham-folder."
            )
        return None


def _cannot_label(source: Source, folders: Iterable[str] = ()) -> InputError:
    path = display_name(source.root.path)
    if folders and source.root.kind in ("directory", "archive"):
        return InputError(
            f"No Junk folder or Inbox was recognised in {path}, among {_listed(folders)}. Name the folders "
            "with --spam-folder NAME and --ham-folder NAME, or give paths after --spam and --ham."
        )
    return InputError(f"{path} has no folders or labels to go by. Give it after --spam or --ham.")


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    shown = ", ".join(f'"{printable(decoded(name))}"' for name in every[:_MAX_NAMES_SHOWN])
    return shown + (f" and {len(every) - _MAX_NAMES_SHOWN:,} more" if len(every) > _MAX_NAMES_SHOWN else "")


def _shortened(rows: list[Row]) -> list[Row]:
    """Keep the largest rows of each label in their order, and add up the rest."""
    if len(rows) <= _MAX_ROWS:
        return rows
    labels: tuple[Label | None, ...] = ("spam", "ham", None)
    merged: set[Row] = set()
    sums = []
    for label in labels:
        counted = [row for row in rows if row.label == label and row.count is not None]
        rest = sorted(counted, key=lambda row: -(row.count or 0))[_MAX_ROWS // len(labels) - 1 :]
        if len(rest) > 1:
            merged.update(rest)
            sums.append(Row(f"{len(rest):,} more folders", label, sum(row.count or 0 for row in rest)))
    return [row for row in rows if row not in merged] + sums


def _unless_empty(
    source: Source, lessons: Iterator[tuple[Entry, Label] | Skipped]
) -> Iterator[tuple[Entry, Label] | Skipped]:
    """Pass on the lessons from a pipe, and raise InputError if it turns out to be empty."""
    for item in lessons:
        if isinstance(item, Skipped) and item.reason == "empty":
            raise no_messages(source.root)
        yield item
