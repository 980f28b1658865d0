"""`hamwise-bogofilter`: bogofilter's command line, for the mail programs and recipes that call it."""

import os
import sys
from collections.abc import Iterable, Sequence

from hamwise import __version__
from hamwise.cli import collect_garbage_rarely, discard_unwritable
from hamwise.cli.bogofilter import answers, flags, inputs
from hamwise.cli.bogofilter.flags import Request
from hamwise.cli.judging.filter import blocking
from hamwise.cli.output import complain, inform
from hamwise.errors import InputError, UsageError
from hamwise.filter import Filter, cause_of, deliver, failure, read
from hamwise.mail.stamp import stamp
from hamwise.settings import find_home, load_settings
from hamwise.values import Origin, Verdict
from hamwise.verdict.rules import may_be_assumed
from hamwise.wording import counted

_NAME: Origin = "bogofilter"  # in the log of batches and the history


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code. Any failure gives 3, because 1 and 2 are verdicts."""
    collect_garbage_rarely()
    try:
        return _run(flags.parse(sys.argv[1:] if argv is None else argv))
    except (Exception, KeyboardInterrupt) as error:
        _explain(error)
        return answers.ERROR
    finally:
        discard_unwritable()


def _run(request: Request) -> int:
    if request.has("-p"):
        return _pass_through(request)
    if request.has("-h", "-V"):
        version = f"bogofilter version {answers.VERSION}\n    imitated by hamwise {__version__}\n"
        _write((flags.HELP if request.has("-h") else version).encode())
        return 0
    status = 0
    with _Call(request) as call:
        if request.learn or request.forget:
            unread: list[InputError] = []
            call.register(inputs.to_register(request, unread))
            for error in unread:
                _explain(error)
            return answers.ERROR if unread else 0
        for path, raw in inputs.to_judge(request):
            verdict = call.judge(raw)
            if line := answers.line(request, path, verdict):
                _write(os.fsencode(line))
            status = answers.exit_status(request, verdict)
    return status


def _pass_through(request: Request) -> int:
    """Handle -p: copy the message out with an X-Bogosity field, even if judging it fails."""
    source, target = request.values.get("-I") or inputs.STDIN, request.values.get("-O")
    if os.isatty(0) and source == inputs.STDIN:  # a person is typing, so no mail can be lost
        flags.check(request)
    raw = inputs.whole(source)
    if (
        target
        and os.path.isfile(target)
        and os.path.samefile(0 if source == inputs.STDIN else source, target)
    ):
        raise UsageError(f"-O would overwrite the only copy of the message, {target}. Choose another name.")
    try:
        with _Call(request) as call:
            if registers := request.learn or request.forget:
                call.register([raw])
            verdict = call.judge(raw)
        status = 0 if registers else answers.exit_status(request, verdict)
    except (Exception, KeyboardInterrupt) as error:
        _explain(error)
        verdict, status = failure(error).verdict, answers.ERROR
    try:
        raw = stamp(raw, [(answers.HEADER, answers.bogosity(verdict))], last=True)
    except (Exception, KeyboardInterrupt) as error:
        _explain(error)
        status = answers.ERROR
    if target:
        try:
            with open(target, "wb") as file:
                file.write(raw)
            return status
        except OSError as error:
            complain(f"Cannot write {target}: {error.strerror}. The message goes to standard output.")
            status = answers.ERROR
    _write(raw)
    return status


class _Call:
    """An open filter, with the home and the cut-offs that one command line asks for."""

    def __init__(self, request: Request) -> None:
        flags.check(request)
        home = find_home(request.values.get("-d"))
        settings, self._never_unsure = flags.with_cutoffs(request, load_settings(home))
        self._request, self._filter = request, Filter(home, settings=settings)
        self._filter.refits.use_process(home)  # a mail program is waiting, so a slow refit runs apart
        self._warned = False

    def __enter__(self) -> "_Call":
        return self

    def __exit__(self, *exception: object) -> None:
        self._filter.close()

    def register(self, messages: Iterable[bytes]) -> None:
        """Learn or forget messages. `-Sn` and `-Ns` only learn, as the new label replaces the other."""
        count = 0
        if label := self._request.learn:
            from hamwise.filter.parallel import read_all

            lessons = read_all((raw, label) for raw in messages)
            change = self._filter.learn_all(lessons, note=f"{_NAME}: {label}", origin=_NAME)
            count = change.learned + change.relabelled + change.known
        elif label := self._request.forget:
            learned = self._filter.labels(read(raw).id for raw in messages)
            ids = [id for id in learned if learned[id] == label]
            count = self._filter.forget_ids(ids, note=f"{_NAME}: forget {label}", origin=_NAME).forgotten
        if self._request.has("-v"):
            inform(f"# {counted(count, 'message')}")

    def judge(self, raw: bytes) -> Verdict:
        """Judge one message, and with -u learn the verdict."""
        is_blank = not raw or raw.isspace()
        is_arrival = not (is_blank or self._request.has("-B", "-M"))  # those flags go over old mail
        delivery = deliver(self._filter, raw, source=_NAME if is_arrival else None)
        if delivery.error:
            raise delivery.error
        verdict = delivery.verdict
        if is_blank:
            verdict = verdict._replace(label="unsure", probability=self._filter.settings.prior)
        if verdict.reason == "untrained" and not self._warned:
            self._warned = True
            complain(f"{self._filter.store.name} has too few lessons to judge by. Teach it with -s and -n.")
        if self._request.has("-u") and may_be_assumed(verdict.reason) and verdict.label in ("spam", "ham"):
            try:
                note = f"{_NAME}: own verdict"
                self._filter.learn(
                    delivery.reading or raw, verdict.label, rank="assumed", note=note, origin=_NAME
                )
            except Exception as error:  # the verdict stands
                _explain(error)
        return verdict._replace(label="ham") if self._never_unsure and verdict.label == "unsure" else verdict


def _write(data: bytes) -> None:
    """Write to standard output at once and in one piece, as Claws Mail takes an answer in a single read."""
    with open(blocking(1), "wb", closefd=False) as sink:
        sink.write(data)


def _explain(error: BaseException) -> None:
    """Print the cause of a failure in one line."""
    if isinstance(error, OSError):
        complain(f"Cannot use {error.filename or 'standard input or output'}: {error.strerror}.")
    else:
        complain(cause_of(error))
