"""The ways in which talking to an IMAP server fails, and how to tell them apart by the server's words."""

import re

from hamwise.errors import HamwiseError

_MAX_QUOTED_CHARS = 200  # of the server's words in an error, which is one line of a log

# What Microsoft and Gmail answer to any command when a client has asked too much of them.
_THROTTLED = re.compile(
    r"throttl|bandwidth limit|rate.?limit|too many simultaneous|authenticated but not connected",
    re.IGNORECASE,
)
# RFC 5530's codes for a fault that will pass.
_TEMPORARY = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]|temporar|try (again )?later|unavailable|busy|too many",
    re.IGNORECASE,
)
# RFC 5530's codes for a wrong user name or password, and the words of servers that send no code.
_WRONG_PASSWORD = re.compile(
    r"\[(AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|EXPIRED)\]|password|credentials"
    r"|(login|logon|authenticate|authentication) (fail|error|is disabled)|no such user|unknown user"
    r"|invalid (login|user)",
    re.IGNORECASE,
)
# RFC 5530's codes for a folder that this user will never be able to read.
_CLOSED_FOLDER = re.compile(r"\[(NOPERM|NONEXISTENT|CANNOT)\]", re.IGNORECASE)


class Unreachable(HamwiseError):
    """The account cannot be used now, but may be later."""

    code = "imap"


class Busy(Unreachable):
    """The server is turning this account away, so the watcher disconnects and leaves it alone for a while."""


class Rejected(Busy):
    """The server has refused the login in a way that may be about the password, so it is seldom tried."""


class Refused(Unreachable):
    """The server said no to one command. The connection is still good for other work."""


class Stopped(Exception):
    """The watcher was told to stop."""


def refusal(error: Exception) -> Busy | Refused:
    """Turn the server's NO or BAD into the exception to raise."""
    said = quoted(error)
    return (Busy if _THROTTLED.search(said) else Refused)(f"The server refused: {said}.")


def is_wrong_password(said: str) -> bool:
    """Return whether a refused login is clearly about the user name, password or token."""
    return bool(_WRONG_PASSWORD.search(said)) and not will_pass(said)


def will_pass(said: str) -> bool:
    """Return whether the server says that it has refused a login only for the moment."""
    return bool(_THROTTLED.search(said) or _TEMPORARY.search(said))


def is_closed_folder(error: Refused) -> bool:
    """Return whether the server says that a folder cannot be read at all, so that waiting will not help."""
    return bool(_CLOSED_FOLDER.search(str(error)))


def quoted(error: Exception, secret: str = "") -> str:
    """Return what the server or the system said, short enough for a log and without the password."""
    text = getattr(error, "strerror", None) or str(error)
    text = re.sub(r"^b(['\"])(.*)\1$", r"\2", text)  # imaplib shows bytes as Python does
    return (text.replace(secret, "***") if secret else text)[:_MAX_QUOTED_CHARS].rstrip(". ")
