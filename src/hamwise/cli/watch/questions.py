"""Ask the questions of `hamwise watch --setup`. The answers may be typed or piped, one a line."""

import getpass
import sys

from hamwise.errors import InputError
from hamwise.wording import printable

_MAX_ANSWER_BYTES = 4096  # of one line, so that a wrong file on standard input is not read whole


def ask(question: str, usual: str = "") -> str:
    """Return the answer, or `usual` for an empty line or the end of the input."""
    return _read_line(f"{question} [{usual}]: " if usual else f"{question}: ").strip() or usual


def ask_yes(question: str, usual: str) -> bool:
    answer = ask(question, usual).lower()
    if answer not in ("y", "yes", "n", "no"):
        raise InputError(f'Answer yes or no to "{question}"')
    return answer.startswith("y")


def ask_secret(question: str) -> str:
    """Return a password, which a terminal does not show as it is typed."""
    try:
        return getpass.getpass(f"{question}: ") if is_typed() else _read_line(f"{question}: ").rstrip("\r\n")
    except EOFError:
        return ""


def is_typed() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _read_line(prompt: str) -> str:
    print(printable(prompt), end="" if is_typed() else "\n", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline(_MAX_ANSWER_BYTES + 1) if sys.stdin else b""
    if len(line) > _MAX_ANSWER_BYTES:
        raise InputError(f"An answer may have up to {_MAX_ANSWER_BYTES:,} bytes.")
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("The answers are not in UTF-8. Save or type them in that encoding.") from None
