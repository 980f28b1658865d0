"""`hamwise filter`: stamp the message on standard input. Whatever goes wrong, it comes out whole."""

import argparse
import os
from collections.abc import Callable

from hamwise.cli.output import complain, complain_untrained
from hamwise.errors import UsageError
from hamwise.filter import Delivery, Filter, deliver, failure
from hamwise.mail.stamp import stamp

TRY_AGAIN = 75  # EX_TEMPFAIL: the mail server keeps the message


def define_filter(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_filter)


def pass_through(error: UsageError) -> int:
    """Deliver the message stamped `error`, because the command line that should judge it is wrong."""
    if os.isatty(0):  # a person made the mistake, and no mail is on its way
        raise error
    return _relay(lambda raw: failure(error))


def _filter(args: argparse.Namespace) -> int:
    if os.isatty(0):
        raise UsageError("`filter` reads a message from standard input: hamwise filter < message.eml")
    return _relay(lambda raw: _judge(args, raw))


def _judge(args: argparse.Namespace, raw: bytes) -> Delivery:
    with Filter(args.home) as spam_filter:
        delivery = deliver(spam_filter, raw, args.user)
        if delivery.verdict.reason == "untrained":
            complain_untrained(args, spam_filter.store.name)
        return delivery


def _relay(judge: Callable[[bytes], Delivery]) -> int:
    """Copy the message from standard input to standard output with its stamp, and return the exit code."""
    try:
        with open(blocking(0), "rb", closefd=False) as source:
            raw = source.read()
    except (OSError, MemoryError, KeyboardInterrupt) as error:
        complain(f"Cannot read the message: {_why(error)}.")
        return TRY_AGAIN
    try:
        delivery = judge(raw)
    except (Exception, KeyboardInterrupt) as error:
        delivery = failure(error)
    try:
        raw = stamp(raw, delivery.stamps)
    except Exception as error:
        delivery = failure(error)
    if delivery.cause:
        complain(delivery.cause)
    try:
        with open(blocking(1), "wb", closefd=False) as sink:
            sink.write(raw)
    except (OSError, KeyboardInterrupt) as error:
        complain(f"Cannot write the message: {_why(error)}.")
        return TRY_AGAIN
    return 0


def blocking(descriptor: int) -> int:
    """Make a descriptor blocking and return it. Otherwise a pause would pass for the end of the message."""
    if os.name == "posix":
        os.set_blocking(descriptor, True)
    return descriptor


def _why(error: BaseException) -> str:
    return str(error.strerror) if isinstance(error, OSError) else failure(error).cause.rstrip(".")
