"""What differs between Windows and Unix for a command: quoting, wildcards, signals and processes."""

import os
import sys
from collections.abc import Iterable

WINDOWS = sys.platform == "win32"

_PLAIN_ON_WINDOWS = frozenset("_-+=:./\\~")  # besides letters and digits
_SPECIAL_IN_POWERSHELL = frozenset("`$“”„")  # these keep their meaning between double quotes


def shell_quote(word: str) -> str:
    """Quote one word of a command that is printed for the user to run.

    On Windows the result suits both cmd and PowerShell. Where they differ, as over `$`, it suits PowerShell.
    """
    if not WINDOWS:
        import shlex

        return shlex.quote(word)
    if word and all(char.isalnum() or char in _PLAIN_ON_WINDOWS for char in word):
        return word
    escaped = "".join(f"`{char}" if char in _SPECIAL_IN_POWERSHELL else char for char in word)
    backslashes = escaped[len(escaped.rstrip("\\")) :]  # unless doubled, they escape the closing quote
    return '"' + escaped.replace('"', '""') + backslashes + '"'


def command_line(home: str | None, user: str | None, words: str) -> str:
    """Write a `hamwise` command for the user to run, with --home and --user if they are given."""
    given = ["hamwise"]
    for flag, value in (("--home", home), ("--user", user)):
        if value:
            given += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return " ".join([*map(shell_quote, given), words])


def expand_paths(paths: Iterable[str]) -> list[str]:
    """Expand `~`, `*` and `?` in path arguments on Windows, whose shells leave that to the program."""
    if not WINDOWS:
        return list(paths)
    import glob

    # Square brackets stay as they are: `[Gmail].sbd` is a common name.
    return [
        match
        for path in paths
        for match in sorted(glob.glob(os.path.expanduser(path).replace("[", "[[]"))) or [path]
    ]


def usable_cores() -> int:
    """Count the cores that this process may run on. `os.process_cpu_count` needs Python 3.13."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def under_wine() -> bool:
    """Return whether this is Windows' Python running under Wine."""
    if sys.platform == "win32":
        import ctypes

        return hasattr(ctypes.windll.ntdll, "wine_get_version")
    return False


def stop_signals() -> list[int]:
    """Return the signals that ask a long-running command to stop, of those that this system has."""
    import signal

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    return [getattr(signal, name) for name in names if hasattr(signal, name)]
