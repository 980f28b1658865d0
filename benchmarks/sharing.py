"""Shared reports on `modern`: what others gain from one honest user, and lose to a careless one.

The first table goes through real Postfix and Dovecot, set up by the shipped snippets, and needs root.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path

from corpus import HAMWISE, heading, load, row

import hamwise

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import dovecot, postfix
from support.programs import eventually, free_port
from support.service import open_folder, snippet, started

REPORTS, JUNKED_BY_MISTAKE, JUDGED = 30, 100, 80
SITE_HAM = 80


@contextmanager
def trained(ham: list[bytes], spam: list[bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as home:
        with hamwise.open(home) as spam_filter:
            spam_filter.learn_all([*((raw, "ham") for raw in ham), *((raw, "spam") for raw in spam)])
        yield Path(home)


@contextmanager
def mail_server(home: Path) -> Iterator[tuple[postfix.Postfix, dovecot.Dovecot]]:
    with open_folder() as folder:
        spamd, port, milter = folder / "spamd.sock", free_port(), f"127.0.0.1:{free_port()}"
        places = {"/run/hamwise": folder, "127.0.0.1:7831": milter, "127.0.0.1:783,": f"127.0.0.1:{port},"}
        (home / "hamwise.toml").write_text(snippet("hamwise.toml", places))
        with (
            started(home, "--workers", 1, spamd=spamd, group=dovecot.GROUP),
            dovecot.running(spamd, port) as mailboxes,
            postfix.running(milter, mailboxes.lmtp) as smtp,
        ):
            yield smtp, mailboxes


def honest(home: Path, spam: list[bytes], ham: list[bytes]) -> list[object]:
    """One user drags the spam that has reached the inbox to Junk. Then all get the same new mail."""
    with mail_server(home) as (smtp, mailboxes):

        def junked(messages: list[bytes], user: str) -> int:
            had, junk = len(mailboxes.awaited(user, 0)), len(mailboxes.messages(user, "Junk"))
            for raw in messages:
                smtp.send(raw, user)
            mailboxes.awaited(user, had + len(messages))
            return len(mailboxes.messages(user, "Junk")) - junk

        reporter, other, arriving = "reporter@example.org", "other@example.org", iter(spam)
        while missing := REPORTS - len(mailboxes.messages(reporter)):
            junked([next(arriving) for _ in range(missing)], reporter)
        judged = list(islice(arriving, JUDGED))
        before = junked(judged, "before@example.org")
        mailboxes.move_all(reporter, "INBOX", "Junk")
        with hamwise.open(home) as site:
            eventually(
                lambda: not (site.status().needs_rebuild or site.for_user(reporter).status().needs_rebuild)
            )
        own, others = junked(judged, reporter), junked(judged, other)
        lost = [f"{junked(ham, user)} of {len(ham)}" for user in (reporter, other)]
    share = f"{(others - before) / (own - before):.0%}" if own > before else "no gain"
    return [f"{before} of {len(judged)}", own, others, share, *lost]


def careless(home: Path, junk: list[bytes], ham: list[bytes], **users: object) -> list[object]:
    """One user junks good mail, a message at a time. Count the good mail that another user then loses."""
    with hamwise.open(home, settings={"users": {"share_reports": True, **users}}) as site:

        def lost() -> int:
            return [verdict.label for verdict in site.for_user("other").classify_all(ham)].count("spam")

        before, spam = lost(), site.status().spam
        for raw in junk:
            site.for_user("careless").learn(raw, "spam")
        after, shared = lost(), site.status().spam - spam
        subprocess.run(
            [HAMWISE, "--home", home, "users", "unshare", "careless"], check=True, capture_output=True
        )
        return [shared, *(f"{100 * count / len(ham):.1f}%" for count in (before, after, lost()))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of corpora, each with an `index`")
    corpora = parser.parse_args().corpora
    if not all((corpora / name / "index").is_file() for name in ("modern", "spamassassin")):
        parser.error(f"{corpora} needs modern/index and spamassassin/index. See docs/benchmarks.md.")

    def by_label(name: str, last: int = 0) -> list[list[bytes]]:
        mail = load(corpora / name)
        paths = [[path for label, path in mail if label == wanted][-last:] for wanted in ("ham", "spam")]
        return [[path.read_bytes() for path in some] for some in paths]

    (ham, spam), (old_ham, old_spam) = by_label("modern"), by_label("spamassassin", 300)
    sites = {
        f"{SITE_HAM} ham and 15 spam": (ham[:SITE_HAM], spam[:15], 15),
        f"{SITE_HAM} ham and 60 spam": (ham[:SITE_HAM], spam[:60], 60),
        f"{SITE_HAM} ham, and 600 messages of 2003": (ham[:SITE_HAM] + old_ham, old_spam, 0),
        "Only 600 messages of 2003": (old_ham, old_spam, 0),
    }
    junk, unseen = ham[SITE_HAM:][:JUNKED_BY_MISTAKE], ham[SITE_HAM + JUNKED_BY_MISTAKE :]

    rows = []
    for name, (site_ham, site_spam, used) in sites.items():
        with trained(site_ham, site_spam) as home, tempfile.TemporaryFile("w") as logs, redirect_stdout(logs):
            rows.append([name, *honest(home, spam[used:], unseen)])
    columns = ("New spam junked before", f"After {REPORTS} reports, for the reporter", "For another user")
    heading("The site was taught", *columns, "Share of the gain", "Ham junked, reporter", "Other")
    for cells in rows:
        row(*cells)

    columns = ("Shared", "Another user's ham junked before", "After", "After `users unshare`")
    heading("The site was taught", f"{JUNKED_BY_MISTAKE} good messages are junked", *columns)
    for name, (site_ham, site_spam, _) in sites.items():
        for how, users in (("in one day", {}), ("within the daily bound", {"max_daily_shares": 1000})):
            with trained(site_ham, site_spam) as home:
                row(name, how, *careless(home, junk, unseen, **users))


if __name__ == "__main__":
    main()
