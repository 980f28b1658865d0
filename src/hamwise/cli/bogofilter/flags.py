"""Parse and check a bogofilter command line."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hamwise.engines.cutoffs import COUNTING_HAM, COUNTING_SPAM
from hamwise.errors import UsageError
from hamwise.settings import Settings
from hamwise.values import Label

HELP = """\
usage: hamwise-bogofilter [FLAGS] < MESSAGE

Take bogofilter's place. Exit 0 is spam, 1 ham, 2 unsure and 3 an error.

  -p           copy the message to the output, with an X-Bogosity header
  -e           exit 0 whatever the verdict
  -u           learn the verdict, unless it is unsure
  -T -TT -t -v print the verdict: as `S 0.99`, as a number, as `S 0.990000`, as the header
  -s -n        learn as spam, or as ham; this corrects the other label
  -S -N        forget the message if it was learned as spam, or as ham
  -I FILE      read this file, and not standard input
  -O FILE      with -p, write to this file
  -M           judge each message of an mbox
  -B PATH..    take these files and folders
  -b           take the files and folders named on standard input, a line each
  -d DIR       use this as hamwise's home folder
  -o SPAM,HAM  use these cut-offs; a HAM of 0 leaves nothing unsure
  -V -h        print the version, or this help

Accepted without effect: -C, -k N, -l, -L TAG, -q, -y DATE, --unicode=VALUE.

example:
  hamwise-bogofilter -p -e < message.eml > stamped.eml
"""

_SHORT_NAMES = {
    "--bogofilter-dir": "-d",
    "--classify-files": "-B",
    "--classify-mbox": "-M",
    "--classify-stdin": "-b",
    "--db-cachesize": "-k",
    "--fixed-terse-format": "-T",
    "--ham-true": "-e",
    "--help": "-h",
    "--input-file": "-I",
    "--no-config-file": "-C",
    "--output-file": "-O",
    "--passthrough": "-p",
    "--quiet": "-q",
    "--register-ham": "-n",
    "--register-spam": "-s",
    "--syslog-tag": "-L",
    "--terse": "-t",
    "--timestamp-date": "-y",
    "--unregister-nonspam": "-N",
    "--unregister-spam": "-S",
    "--update-as-scored": "-u",
    "--use-syslog": "-l",
    "--verbosity": "-v",
    "--version": "-V",
}
_SUPPORTED = {*_SHORT_NAMES.values(), "-o", "--spam-cutoff", "--ham-cutoff", "--unicode"}
# This includes flags that are refused, so that the value in `-c profile` is not read as -p.
_TAKE_A_VALUE = {*(f"-{letter}" for letter in "IOdokLycmx"), "--spam-cutoff", "--ham-cutoff", "--unicode"}
# Flags that cannot be combined. With -p -M, a line of a body could pass for a new message and be stamped.
_CONFLICTS = {"s": "nS", "N": "nS", "u": "snSN", "p": "MbBhV", "I": "bB", "b": "B"}


class Request(NamedTuple):
    flags: list[str]  # by their short names, as often as they were given
    values: dict[str, str]
    paths: list[str]

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    @property
    def learn(self) -> Label | None:
        return "spam" if self.has("-s") else "ham" if self.has("-n") else None

    @property
    def forget(self) -> Label | None:
        return "spam" if self.has("-S") else "ham" if self.has("-N") else None


def parse(words: Sequence[str]) -> Request:
    """Split a command line into flags and paths. It never fails, so -p passes the mail after a bad flag."""
    request = Request([], {}, [])
    rest = deque(words)
    while rest:
        word = rest.popleft()
        if word == "--":
            request.paths.extend(rest)
            break
        if not _is_flag(word):
            request.paths.append(word)
            continue
        for flag, value in _flags_in(word):
            request.flags.append(flag)
            if flag == "-B" and value:
                request.paths.append(value)
            elif flag in _TAKE_A_VALUE:
                # A flag is never taken as a value, as in `-d $EMPTY -p`.
                follows = value is None and rest and not _is_flag(rest[0])
                request.values[flag] = rest.popleft() if follows else value or ""
    return request


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _flags_in(word: str) -> Iterator[tuple[str, str | None]]:
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        name = name.replace("_", "-")
        yield _SHORT_NAMES.get(name, name), value if equals else None
        return
    for after, letter in enumerate(word[1:], 2):
        if f"-{letter}" in _TAKE_A_VALUE:
            yield f"-{letter}", word[after:] or None
            return
        yield f"-{letter}", None


def check(request: Request) -> None:
    """Raise `UsageError` for an unsupported flag, a missing value, or flags that conflict."""
    for flag in request.flags:
        if flag not in _SUPPORTED:
            raise _wrong(f"bogofilter's flag {flag} is not supported")
        if request.values.get(flag) == "":
            raise _wrong(f"{flag} needs a value")
    for letter, others in _CONFLICTS.items():
        for other in others:
            if request.has(f"-{letter}") and request.has(f"-{other}"):
                raise _wrong(f"-{letter} cannot be used with -{other}")
    if request.has("-B") != bool(request.paths):
        raise _wrong(f"Give {request.paths[0]} after -I or -B" if request.paths else "-B needs a path")


def with_cutoffs(request: Request, settings: Settings) -> tuple[Settings, bool]:
    """Return the settings with this run's cut-offs, and whether unsure mail is to be called ham."""
    if not request.values.keys() & {"-o", "--spam-cutoff", "--ham-cutoff"}:
        return settings, False
    spam_text, _, ham_text = request.values.get("-o", "").partition(",")
    try:
        spam = float(request.values.get("--spam-cutoff", spam_text) or settings.spam_cutoff or COUNTING_SPAM)
        ham = float(
            request.values.get("--ham-cutoff", ham_text) or min(settings.ham_cutoff or COUNTING_HAM, spam)
        )
        if 0 < spam < 1 and 0 <= ham <= spam:
            return settings._replace(spam_cutoff=spam, ham_cutoff=ham or spam), not ham
    except ValueError:
        pass
    raise _wrong("The cut-offs (-o SPAM,HAM) must be numbers with 0 <= HAM <= SPAM and 0 < SPAM < 1")


def _wrong(problem: str) -> UsageError:
    return UsageError(f"{problem}. See `hamwise-bogofilter --help`.")
