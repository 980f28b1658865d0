"""`hamwise serve`: run the service for spamd clients, mail servers and HTTP."""

import argparse
import logging

from hamwise import serve
from hamwise.cli.parser import whole_number
from hamwise.errors import SettingsError, UsageError
from hamwise.serve import addresses
from hamwise.settings.service import MAX_WORKERS


def define_serve(parser: argparse.ArgumentParser) -> None:
    listeners = parser.add_argument_group(
        "listeners",
        "ADDR is HOST:PORT, or the path of a socket. Each flag can be repeated. With none,\n"
        f"the addresses in the settings are used, or else spamd on {serve.DEFAULT_SPAMD}.",
    )
    listeners.add_argument(
        "--spamd", metavar="ADDR", type=_address, action="append", help="for spamc and Exim"
    )
    listeners.add_argument("--milter", metavar="ADDR", type=_address, action="append", help="for Postfix")
    listeners.add_argument(
        "--rspamd", metavar="ADDR", type=_address, action="append", help="for OpenSMTPD, maddy and rspamc"
    )
    listeners.add_argument(
        "--http", metavar="ADDR", type=_address, action="append", help="for the review page and the API"
    )
    parser.add_argument(
        "--workers", metavar="N", type=_workers, help="processes (default: one for each core)"
    )
    parser.set_defaults(run=_serve)


def _serve(args: argparse.Namespace) -> None:
    if args.user:
        raise UsageError("The service is for all users, and each request names its own. Leave out --user.")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hamwise").setLevel(logging.INFO)
    flags = (args.spamd, args.milter, args.rspamd, args.http)
    spamd, milter, rspamd, http = (",".join(given or ()) for given in flags)
    serve.run(args.home, spamd=spamd, milter=milter, rspamd=rspamd, http=http, workers=args.workers or 0)


def _address(text: str) -> str:
    try:
        for address in addresses.split(text):
            addresses.parse(address)
    except SettingsError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None
    return text


def _workers(text: str) -> int:
    if not 0 < (count := whole_number(text)) <= MAX_WORKERS:
        raise argparse.ArgumentTypeError(f"it must be from 1 to {MAX_WORKERS}")
    return count
