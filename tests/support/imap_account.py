"""An IMAP account as its owner uses it, with a home that watches it."""

import json
import threading
from contextlib import contextmanager
from datetime import datetime
from itertools import count

from support import mail
from support.imap_server import PASSWORD
from support.programs import eventually

import hamwise
from hamwise.filter import read
from hamwise.imap.health import account_health
from hamwise.imap.runner import watch
from hamwise.store import Model

_LONG_AGO = datetime(2024, 5, 6, 7, 8, 9)
_numbers = count()


def fresh(raw):
    """Another message like this one, as a server holds it."""
    number = next(_numbers)
    return (
        mail.numbered(raw, number)
        .replace(b"Message-ID: <", b"Message-ID: <%d." % number)
        .replace(b"\n", b"\r\n")
    )


def sample(name):
    """A sample mailbox, as a server holds it."""
    return [raw.replace(b"\n", b"\r\n") for raw in mail.sample(name)]


def spam():
    return fresh(mail.clear_spam())


def ham():
    return fresh(mail.clear_ham())


class Mailbox:
    def __init__(self, server, home, folders=("Junk", "Archive", "Discarded"), name="mail", beside=None):
        """`beside` is another mailbox that the same home watches."""
        self.name, self._neighbours = name, beside._neighbours if beside else []
        self._neighbours.append(self)
        self.server, self.home, self.user = server, home, server.new_user()
        self.client = server.client(self.user)
        self.events = []
        self._dates = beside._dates if beside else set()
        for folder in folders:
            self.client.create_folder(folder)
        home.mkdir(exist_ok=True)
        (home / "password").write_text(f"{PASSWORD}\n", encoding="utf-8")
        self._settings = {
            "host": "127.0.0.1",
            "port": server.port,
            "username": self.user,
            "password_command": f"cat {home}/password",
            "ca_file": str(server.ca_file),
        }
        self.configure()

    def configure(self, top="", **settings):
        self._settings |= settings
        lines = [top]
        for one in self._neighbours:
            lines += [
                f"[accounts.{one.name}]",
                *(f"{key} = {json.dumps(v)}" for key, v in one._settings.items()),
            ]
        (self.home / "hamwise.toml").write_text("\n".join([*lines, ""]))

    def add(self, *raws, folder="INBOX", flags=(), date=_LONG_AGO):
        self._dates.add(date)
        self.client.multiappend(folder, [{"msg": raw, "flags": flags, "date": date} for raw in raws])
        return raws[0]

    def _fetched(self, folder):
        self.client.select_folder(folder)
        return self.client.fetch(self.client.search(), ["BODY.PEEK[]", "FLAGS", "INTERNALDATE"])

    def held(self, folder="INBOX"):
        """Its messages, which all still have the date that they came with."""
        found = self._fetched(folder).values()
        assert all(items[b"INTERNALDATE"] in self._dates for items in found)
        return [items[b"BODY[]"] for items in found]

    def flags(self, raw, folder="INBOX"):
        [found] = [items[b"FLAGS"] for items in self._fetched(folder).values() if items[b"BODY[]"] == raw]
        return {flag.decode() for flag in found} - {"\\Recent"}

    def uids(self, folder, *raws):
        """Of all its messages, if none is named. The folder stays open."""
        return [uid for uid, items in self._fetched(folder).items() if not raws or items[b"BODY[]"] in raws]

    def drag(self, source, target, *raws):
        self.client.move(self.uids(source, *raws), target)

    def drag_to_account(self, source, other, raw, *, with_flags=True, finish=True):
        """As a mail program does it: upload to the other inbox, and then delete."""
        uid = self.uids(source, raw)[0]
        items = self.client.fetch([uid], ["FLAGS", "INTERNALDATE"])[uid]
        flags = [flag for flag in items[b"FLAGS"] if with_flags and flag != b"\\Recent"]
        other.add(raw, flags=flags, date=items[b"INTERNALDATE"])
        if finish:
            self.client.delete_messages([uid])
            self.client.uid_expunge([uid])

    def delete(self, folder, *raws, expunge=True):
        self.client.delete_messages(uids := self.uids(folder, *raws))
        if expunge:
            self.client.uid_expunge(uids)

    def rename(self, folder, name):
        self.client.select_folder("INBOX")  # Dovecot ends a connection whose open folder goes
        self.client.rename_folder(folder, name)

    def renumber(self, folder="INBOX"):
        """As when the server's index is lost."""
        self.client.logout()
        eventually(lambda: self._sessions("Login: user=<{}>") == self._sessions("imap({})<", "Disconnected"))
        maildir = self.server.maildir(self.user, folder)
        for path in [maildir / "dovecot-uidlist", *maildir.glob("dovecot.index*")]:
            path.unlink()
        (maildir / "dovecot-uidlist").write_text(f"3 V{1000 + next(_numbers)} N100\n")
        (maildir / "dovecot-uidlist").chmod(0o666)
        self.client = self.server.client(self.user)

    def _sessions(self, *signs):
        lines = self.server.log().splitlines()
        return sum(all(sign.format(self.user) in line for sign in signs) for line in lines)

    def watch(self, stopping=None, **options):
        """One pass, unless `stopping` is given. Whether all went well."""
        with hamwise.open(self.home) as spam_filter:
            accounts, event = spam_filter.settings.accounts, stopping or threading.Event()
            return watch(spam_filter, accounts, self.events.append, event, once=not stopping, **options)

    def check(self, **options):
        assert self.watch(**options), self.said("problem")

    @contextmanager
    def watching(self):
        stopping, before = threading.Event(), self.said("note").count("Watching")
        thread = threading.Thread(target=self.watch, args=[stopping])
        thread.start()
        try:
            eventually(lambda: self.said("note").count("Watching") > before)
            yield
        finally:
            stopping.set()
            thread.join()

    def said(self, kind):
        return "\n".join(event.line for event in self.events if event.kind == kind)

    def lesson(self, raw):
        """Its label and rank in the ledger, or None."""
        with hamwise.open(self.home) as spam_filter, spam_filter.store.reading() as transaction:
            found = Model(transaction, "").lessons.get(read(raw).id)
        return found and (found.label, found.rank)

    def lessons(self):
        """How many spam and ham are in the ledger."""
        with hamwise.open(self.home) as spam_filter:
            return spam_filter.status()[:2]

    def health(self):
        """What `doctor` says of the account: whether it is well, and its line."""
        with hamwise.open(self.home) as spam_filter:
            [(_, ok, line)] = account_health(spam_filter)
        return ok, line

    def batches(self):
        """How many there have been since the home learned the sample."""
        with hamwise.open(self.home) as spam_filter:
            return len(spam_filter.log(1000)) - 1
