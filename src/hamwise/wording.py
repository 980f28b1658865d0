"""Write text, numbers and times for a person to read, in the same way in every layer."""

from time import localtime, strftime


def printable(text: str) -> str:
    """Escape whatever could steer a terminal, break a line or fail to encode."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def one_line(text: str, limit: int = 320) -> str:
    """Cut text from a message short, and put spaces for control characters, so that any store takes it."""
    if text.isprintable():
        return text[:limit]
    return "".join(
        " " if c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" else c for c in text[:limit]
    )


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in `1 message` and `1,200 messages`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def local_time(seconds: float) -> str:
    """Write a time, given in seconds since 1970, as the local date, hour and minute."""
    return strftime("%Y-%m-%d %H:%M", localtime(seconds))


def too_little_ham(kinds: tuple[str, ...]) -> str:
    """Say which good mail is missing, given `Status.missing_ham`."""
    lacking = ", nor ".join(kinds)
    return f"Good mail is missing: hamwise has few or no {lacking}, so it spares more spam that is like them."
