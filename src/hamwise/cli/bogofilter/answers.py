"""Format a verdict as bogofilter would: as an exit code, a header field or a line of output."""

from hamwise.cli.bogofilter.flags import Request
from hamwise.values import Verdict

VERSION = "1.2.5"  # of the bogofilter whose command line this is
HEADER = "X-Bogosity"
ERROR = 3  # bogofilter's exit code for a failure

_STATUS = {"spam": 0, "ham": 1, "unsure": 2, "error": ERROR}


def exit_status(request: Request, verdict: Verdict) -> int:
    return 0 if verdict.label != "error" and request.has("-e") else _STATUS[verdict.label]


def bogosity(verdict: Verdict) -> str:
    """Return the value of X-Bogosity. Recipes know only three verdicts, so an error is given as Unsure."""
    failed = verdict.label == "error"
    word = "Unsure" if failed else verdict.label.capitalize()
    value = f"{word}, tests=bogofilter, spamicity={verdict.probability:.6f}, version={VERSION}"
    return f"{value}, error={verdict.reason}" if failed else value


def line(request: Request, path: str, verdict: Verdict) -> str:
    """Return the line to print for a verdict, or "" if no flag asks for one."""
    name = f"{path} " if request.has("-b", "-B") else ""
    letter = verdict.label[0].upper()
    if request.flags.count("-T") > 1:
        return f"{name}{verdict.probability:.16f}\n"
    if request.has("-T"):
        return f"{name}{letter} {verdict.probability:g}\n"
    if request.has("-t"):
        return f"{letter} {verdict.probability:.6f}\n"
    return f"{name}{HEADER}: {bogosity(verdict)}\n" if request.has("-v") else ""
