"""The list of commands. Only the one that is asked for is imported, which keeps a delivery quick."""

import argparse
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

from hamwise import __version__
from hamwise.errors import UsageError

_MAX_WORDS_SHOWN = 3  # of the unexpected arguments in an error; a wildcard can bring thousands
_MAX_CHOICES = 12  # an error lists the valid choices if there are no more than this
# argparse makes a formatter for each flag. Asking for the terminal's width would add 3 ms to a delivery.
_FIXED_WIDTH = partial(argparse.RawDescriptionHelpFormatter, width=80)


class Command(NamedTuple):
    """A command. Its `module` in this package has `define_NAME(parser)`, which adds flags and sets `run`."""

    name: str
    module: str
    summary: str
    example: str


COMMANDS = (
    Command("demo", "teaching.demo", "take a tour on made-up mail, in a scratch home", "demo"),
    Command(
        "train",
        "teaching.train",
        "learn from mailboxes or messages",
        "train --ham Inbox.mbox --spam Junk.mbox",
    ),
    Command("classify", "judging.classify", "give a verdict on each message", "classify ~/Maildir/new"),
    Command(
        "explain", "judging.explain", "show the arithmetic behind a verdict", "explain message.eml --top 25"
    ),
    Command("tokens", "judging.classify", "show what is read from each message", "tokens message.eml"),
    Command(
        "filter",
        "judging.filter",
        "stamp the message on standard input",
        "filter < message.eml > stamped.eml",
    ),
    Command(
        "evaluate",
        "teaching.evaluate",
        "measure the filter on labelled mail",
        "evaluate ~/Maildir --report report.html",
    ),
    Command("review", "judging.review", "open the review page in your browser", "review"),
    Command(
        "recent",
        "judging.recent",
        "list recent mail, such as what was junked",
        "recent --verdict spam --since 24h",
    ),
    Command(
        "token",
        "administration.access_keys",
        "manage access to the review page and the API",
        "token create --user ann",
    ),
    Command(
        "watch", "watch.command", "file spam in IMAP accounts, and learn from what you move", "watch --setup"
    ),
    Command("status", "teaching.status", "show what is known, and where", "status"),
    Command("tune", "teaching.tune", "see and choose how boldly spam is junked", "tune cautious"),
    Command(
        "suspects",
        "teaching.suspects",
        "list and settle lessons whose labels look wrong",
        "suspects --spam 3f9a1c07",
    ),
    Command("log", "teaching.ledger", "list the batches of lessons", "log --limit 5"),
    Command("undo", "teaching.ledger", "take back a batch", "undo 12"),
    Command("forget", "teaching.ledger", "take messages out of the ledger", "forget private.eml"),
    Command("rebuild", "teaching.ledger", "fit the weights anew from the ledger", "rebuild"),
    Command(
        "allow",
        "administration.lists",
        "senders whose mail is ham, if your server vouches for them",
        "allow add ann@example.org",
    ),
    Command("block", "administration.lists", "senders whose mail is always spam", "block add offers.example"),
    Command(
        "correspondents",
        "administration.correspondents",
        "show whom you have written to",
        "correspondents --user ann",
    ),
    Command(
        "users",
        "administration.users",
        "list or remove users, and see what they share",
        "users remove ann@example.org",
    ),
    Command(
        "export", "administration.backup", "write the lessons and lists to a file", "export backup.jsonl.gz"
    ),
    Command("import", "administration.backup", "merge an export into the store", "import backup.jsonl.gz"),
    Command(
        "doctor",
        "administration.doctor",
        "check the store, the settings and the listeners",
        "doctor --strict",
    ),
    Command(
        "serve",
        "administration.serve",
        "run the service: spamd, milter, rspamd and HTTP",
        "serve --spamd ./spamd.sock",
    ),
    Command(
        "snippets",
        "administration.snippets",
        "print the files that set up a server or a watcher",
        "snippets postfix.cf",
    ),
    Command(
        "completion", "administration.completion", "print a completion script for a shell", "completion bash"
    ),
)


class Parser(argparse.ArgumentParser):
    """An argument parser that imports its command only when it is used, and raises `UsageError`."""

    def __init__(self, command: Command | None = None, **options: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag.
        super().__init__(allow_abbrev=False, formatter_class=_FIXED_WIDTH, **options)
        self._undefined = command

    def format_help(self) -> str:
        self.formatter_class = argparse.RawDescriptionHelpFormatter  # as wide as the terminal
        return super().format_help()

    def define(self) -> None:
        """Import the command's module and add its flags, unless that has been done."""
        if command := self._undefined:
            self._undefined = None
            getattr(import_module(f"hamwise.cli.{command.module}"), f"define_{command.name}")(self)
            add_common_flags(self)

    def parse_known_args(self, *args: Any, **options: Any) -> Any:
        self.define()
        namespace, unknown = super().parse_known_args(*args, **options)
        if unknown:  # reported by the command's parser, so that the error points to its help
            self.error(f"did not expect {' '.join(unknown[:_MAX_WORDS_SHOWN])}")
        return namespace, unknown

    def error(self, message: str) -> NoReturn:
        if (missing := message.removeprefix("the following arguments are required: ")) != message:
            example = (self.epilog or "").removeprefix("example:\n  ").partition("\n")[0]
            message = f"{missing} is missing. For example: `{example}`"
        raise UsageError(f"{message}. See `{self.prog} --help`.")

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        """Refuse an unknown choice by suggesting the closest one, where argparse would list them all."""
        if action.choices is None or value in action.choices:
            return
        from difflib import get_close_matches

        choices = list(map(str, action.choices))
        wrong = f"There is no {action.dest if action.dest.islower() else 'action'} {str(value)[:40]!r}"
        if close := get_close_matches(str(value).lower(), choices, n=1, cutoff=0.7):
            raise UsageError(f"{wrong}. Did you mean `{close[0]}`?")
        self.error(f"{wrong}. Choose from {', '.join(choices)}" if len(choices) <= _MAX_CHOICES else wrong)


def command_in(arguments: Sequence[str]) -> Command | None:
    """Return the command that these arguments name, if nothing but --home and --user stands before it."""
    while len(arguments) > 2 and arguments[0] in ("--home", "--user"):
        arguments = arguments[2:]
    return next((command for command in COMMANDS if command.name in arguments[:1]), None)


def build_parser(*, whole: bool = False, only: Command | None = None) -> Parser:
    """Build the parser of the command line.

    With `whole`, every command is imported at once. With `only`, the other commands are left out, which
    saves a twentieth of a delivery's time.
    """
    parser = Parser(
        prog="hamwise",
        description="A spam filter that learns from your mail, shows its arithmetic and can undo any lesson.",
        epilog="example:\n  hamwise train ~/Maildir\n  hamwise explain message.eml",
    )
    add_common_flags(parser)
    parser.set_defaults(home=None, user=None, json=False)
    parser.add_argument("--version", action="version", version=f"hamwise {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command in [only] if only else COMMANDS:
        child = commands.add_parser(
            command.name,
            command=command,
            help=command.summary,
            description=_sentence(command.summary),
            epilog=f"example:\n  hamwise {command.example}",
        )
        if whole:
            child.define()
    return parser


def add_common_flags(parser: argparse.ArgumentParser) -> None:
    """Add --home, --user and --json, which may stand before or after a command's name."""
    flags = parser.add_argument_group("common options")
    unset = argparse.SUPPRESS
    flags.add_argument("--home", metavar="DIR", default=unset, help="the folder of the store and settings")
    flags.add_argument(
        "--user", metavar="NAME", default=unset, help="use this user's layer over the site's model"
    )
    flags.add_argument("--json", action="store_true", default=unset, help="print one JSON object a line")


def add_action(actions: Any, name: str, summary: str, example: str, run: object) -> argparse.ArgumentParser:
    """Add a subcommand, such as the `add` of `allow add`, and return its parser."""
    child: argparse.ArgumentParser = actions.add_parser(name, help=summary)
    child.description = _sentence(summary)
    child.epilog = f"example:\n  {child.prog} {example}"
    add_common_flags(child)
    child.set_defaults(run=run)
    return child


def _sentence(summary: str) -> str:
    return f"{summary[0].upper()}{summary[1:]}."


def whole_number(text: str) -> int:
    """Parse an argument that must be a whole number, for argparse's `type`."""
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a whole number")
    return int(text)
