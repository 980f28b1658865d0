"""`hamwise doctor`: check the settings, the store, the listeners and the IMAP accounts."""

import argparse
import os
from collections.abc import Iterator
from functools import partial

from hamwise.admin import checkup
from hamwise.admin.checkup import Finding
from hamwise.cli.output import command, report
from hamwise.errors import HamwiseError, SettingsError
from hamwise.filter import Filter
from hamwise.imap.health import account_health
from hamwise.serve.counters import FrontEnd
from hamwise.serve.probe import probe
from hamwise.settings import SETTINGS_FILE, Settings


def define_doctor(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="exit with 1 on a warning too")
    parser.set_defaults(run=_doctor)


def _doctor(args: argparse.Namespace) -> int:
    levels = set()
    for finding in _findings(args):
        levels.add(finding.level)
        report(args, finding._asdict(), f"{finding.level:<7}  {finding.check:<11}  {finding.message}")
    return int("failure" in levels or (args.strict and "warning" in levels))


def _findings(args: argparse.Namespace) -> Iterator[Finding]:
    try:
        spam_filter = Filter(args.home, args.user)
    except SettingsError as error:
        yield Finding("settings", "failure", str(error))
        return
    path = os.path.join(spam_filter.home, SETTINGS_FILE)
    yield Finding(
        "settings", "ok", f"{path} is valid." if os.path.exists(path) else "The defaults are in use."
    )
    checkup.make_read_only(spam_filter)
    with spam_filter:
        yield from checkup.findings(spam_filter, partial(command, args))
        yield from _listeners(spam_filter.settings)
        yield from _accounts(spam_filter)


def _listeners(settings: Settings) -> Iterator[Finding]:
    addresses: dict[FrontEnd, str] = {
        "spamd": settings.spamd.listen,
        "milter": settings.milter.listen,
        "rspamd": settings.rspamd.listen,
        "http": settings.http.listen,
    }
    for kind, address in addresses.items():
        if address:
            cause = probe(kind, address)
            yield Finding(kind, "failure" if cause else "ok", cause or f"{address} answers.")


def _accounts(spam_filter: Filter) -> Iterator[Finding]:
    try:
        for name, ok, line in account_health(spam_filter):
            yield Finding("imap", "ok" if ok else "failure", f"{name}: {line}")
    except HamwiseError as error:
        yield Finding("imap", "failure", str(error))
