"""`hamwise snippets`: print the files that set up a mail server, or start the watcher at login."""

import argparse
import re
import sys
from html import escape
from importlib.resources import files

from hamwise.cli.output import report
from hamwise.settings import find_home

_SNIPPETS = files("hamwise") / "snippets"
_FIRST_COMMENT = re.compile(r"^(?:#|--|rem|<!--) (.*?)(?: -->)?$", re.MULTILINE)
_OWN_HOST = "127.0.0.1"
_PLACEHOLDER = re.compile(r"@(PYTHON|HOME)@")


def define_snippets(parser: argparse.ArgumentParser) -> None:
    names = sorted(snippet.name for snippet in _SNIPPETS.iterdir())
    parser.add_argument("name", metavar="NAME", nargs="?", choices=names, help="without it, they are listed")
    parser.add_argument(
        "--host",
        type=_host,
        help="the name or IPv4 address of hamwise's host, if the snippet runs on another",
    )
    parser.set_defaults(run=lambda args: _print_snippet(args) if args.name else _list_snippets(args, names))


def _host(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,252}", text, re.ASCII):
        raise argparse.ArgumentTypeError("it must be a host's name or IPv4 address, without a port")
    return text


def _print_snippet(args: argparse.Namespace) -> None:
    # The usual script teaches through a Unix socket, which reaches no other host.
    name = "hamwise-spamc-remote" if args.host and args.name == "hamwise-spamc" else args.name
    text = _with_paths(name, find_home(args.home)).replace(_OWN_HOST, args.host or _OWN_HOST)
    if args.json:
        report(args, {"name": args.name, "text": text})
    else:
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))  # UTF-8, whatever the terminal uses


def _list_snippets(args: argparse.Namespace, names: list[str]) -> None:
    """List each snippet with its first comment, which says what it is for and where it goes."""
    width = max(map(len, names))
    for name in names:
        about = _FIRST_COMMENT.findall(_text(name))[0]
        report(args, {"name": name, "about": about}, f"{name:<{width}}  {about}")


def _with_paths(name: str, home: str) -> str:
    """Return a snippet with the paths of this Python and this home in place of `@PYTHON@` and `@HOME@`."""
    paths = {"PYTHON": sys.executable, "HOME": home}
    if name.endswith(".cmd"):
        paths["PYTHON"] = re.sub(r"python\.exe$", "pythonw.exe", sys.executable)  # it opens no window
        text = _PLACEHOLDER.sub(lambda found: paths[found[1]].replace("%", "%%"), _text(name))
        return text.replace("\n", "\r\n")
    return _PLACEHOLDER.sub(lambda found: escape(paths[found[1]]), _text(name))


def _text(name: str) -> str:
    return (_SNIPPETS / name).read_text(encoding="utf-8")
