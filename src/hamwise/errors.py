"""What can go wrong. Each message says what happened, to what, and what to do, in one line."""


class HamwiseError(Exception):
    """A failure that hamwise can explain. Its other errors all extend this one.

    Attributes:
        code: The kind of failure in one word, as stamps and JSON give it.
    """

    code = "internal"


class SettingsError(HamwiseError):
    """The settings cannot be used, or they call for an extra that is not installed."""

    code = "settings"


class StoreError(HamwiseError):
    """The store could not be opened, read or written. Never the same as "no evidence"."""

    code = "store"


class DamagedError(StoreError):
    """A row holds what hamwise cannot have written. The database turns this into an error with its name."""


class LostStoreError(StoreError):
    """The store is missing or empty, although the home has had one."""


class OlderFormatError(StoreError):
    """A database has yet to be upgraded, and was opened read-only. There is nothing wrong with it."""


class InputError(HamwiseError, ValueError):
    """A path, message, label or name that was handed to hamwise cannot be used."""

    code = "input"


class UsageError(HamwiseError):
    """The command line is wrong."""

    code = "usage"


def missing_extra(feature: str, extra: str) -> SettingsError:
    """The error to raise when an optional dependency fails to import."""
    return SettingsError(
        f"{feature} needs the `{extra}` extra. In hamwise's source folder, run: pip install '.[{extra}]'"
    )


def cause_of(error: BaseException) -> str:
    """Describe any error in one line that is safe to log."""
    if isinstance(error, HamwiseError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    # Only where it happened: the text of an unforeseen error may quote the message.
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    where = f" in {trace.tb_frame.f_globals.get('__name__')}, line {trace.tb_lineno}" if trace else ""
    return f"A fault in hamwise ({type(error).__name__}{where}). Please report it."
