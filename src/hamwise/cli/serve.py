"""`hamwise serve`, and `hamwise snippets`, which prints the files that put it into a mail server."""

import argparse
import logging
import sys
from importlib.resources import files

from hamwise import serve
from hamwise.cli.output import report
from hamwise.cli.parser import whole_number
from hamwise.errors import SettingsError, UsageError
from hamwise.serve import addresses
from hamwise.settings.service import MAX_WORKERS

_SNIPPETS = files("hamwise") / "snippets"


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
        "--http", metavar="ADDR", type=_address, action="append", help="for the review page and the API"
    )
    parser.add_argument(
        "--workers", metavar="N", type=_workers, help="processes (default: one for each core)"
    )
    parser.set_defaults(run=_serve)


def define_snippets(parser: argparse.ArgumentParser) -> None:
    names = sorted(snippet.name for snippet in _SNIPPETS.iterdir())
    parser.add_argument("name", metavar="NAME", nargs="?", choices=names, help="without it, they are listed")
    parser.set_defaults(run=lambda args: _print_snippet(args) if args.name else _list_snippets(args, names))


def _serve(args: argparse.Namespace) -> None:
    if args.user:
        raise UsageError("The service is for all users, and each request names its own. Leave out --user.")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hamwise").setLevel(logging.INFO)
    spamd, milter, http = (",".join(given or ()) for given in (args.spamd, args.milter, args.http))
    serve.run(args.home, spamd=spamd, milter=milter, http=http, workers=args.workers or 0)


def _print_snippet(args: argparse.Namespace) -> None:
    text = _text(args.name)
    if args.json:
        report(args, {"name": args.name, "text": text})
    else:
        sys.stdout.buffer.write(text.encode())  # a file's bytes, whatever the terminal's encoding


def _list_snippets(args: argparse.Namespace, names: list[str]) -> None:
    """List each snippet with its first comment, which says what it is for and where it goes."""
    width = max(map(len, names))
    for name in names:
        about = next(
            line.lstrip("#- ") for line in _text(name).splitlines() if line.startswith(("# ", "-- "))
        )
        report(args, {"name": name, "about": about}, f"{name:<{width}}  {about}")


def _text(name: str) -> str:
    return (_SNIPPETS / name).read_text(encoding="utf-8")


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
