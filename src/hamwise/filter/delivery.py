"""Judge mail in transit. What happens when that fails is decided here, and not in each front end."""

from contextlib import suppress
from typing import NamedTuple

from hamwise.errors import HamwiseError, InputError, cause_of
from hamwise.filter.core import Filter
from hamwise.filter.reading import Message, read
from hamwise.mail.stamp import SENT_SEAL, Stamp, stamps_for
from hamwise.settings import Settings
from hamwise.values import Reading, Verdict
from hamwise.verdict.history import remember


class Delivery(NamedTuple):
    """The verdict on a message in transit. After a failure its label is `error`."""

    verdict: Verdict
    stamps: list[Stamp]  # for `mail.stamp.stamp`
    reading: Reading | None = None  # None after a failure
    error: BaseException | None = None

    @property
    def cause(self) -> str:
        """What went wrong, in one line for the front end to log, or ""."""
        return cause_of(self.error) if self.error else ""


def deliver(
    spam_filter: Filter,
    message: Message,
    user: str | None = None,
    *,
    source: str | None = "filter",
    engine: str | None = None,
) -> Delivery:
    """Judge a message for `user`, and record the verdict in the history. This never raises.

    `source` names the front end in the history. With None, as for old mail, nothing is recorded.
    A name that can be no user's gets the verdict of `spam_filter` as it is.
    """
    try:
        with suppress(InputError):
            spam_filter = spam_filter.for_user(user) if user else spam_filter
        reading = read(message)
        if source in ("milter", "smtp"):  # it is just coming in from outside, so a seal on it is a copy
            reading = reading._replace(sent_seal=None)
        why = spam_filter.grounds(reading, engine=engine)
        if source:
            remember(spam_filter, reading, why, source)
        return Delivery(why.verdict, _stamps(why.verdict, spam_filter.settings), reading)
    except Exception as error:
        return failure(error, spam_filter.settings)


def failure(error: BaseException, settings: Settings | None = None) -> Delivery:
    """Answer for a message that could not be judged. It passes, stamped `error` and never `ham`."""
    code = error.code if isinstance(error, HamwiseError) else HamwiseError.code
    verdict = Verdict("error", 0.5, 0.0, code, "", "", 0.0)
    return Delivery(verdict, _stamps(verdict, settings or Settings()), error=error)


def _stamps(verdict: Verdict, settings: Settings) -> list[Stamp]:
    """Choose the fields to write. With `keep_spam_flag`, only spam has its X-Spam-Flag touched."""
    keep = settings.keep_spam_flag and verdict.label != "spam"
    return [*stamps_for(verdict, spam_flag=settings.spam_flag and not keep), (SENT_SEAL, None)]
