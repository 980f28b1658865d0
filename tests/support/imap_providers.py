"""Imitations of mail providers, played by the proxy in front of Dovecot.

They have the quirks and the wordings that users of those providers have reported. None of them was compared
with the real service.
"""

import re
from contextlib import contextmanager

from support.imap_server import APP_PASSWORD


class Profile:
    """A server with no quirks. `junk`, `archive`, `trash` and `sent` name its folders."""

    capabilities = "IDLE MOVE UIDPLUS NAMESPACE ID AUTH=PLAIN"
    junk, archive, trash, sent = "Junk", "Archive", "Trash", "Sent"
    other_folders = ()
    special_uses = True
    oauth2 = False
    fetch_refusal = "NO [SERVERBUG] Internal error"
    login_refusal = "NO [UNAVAILABLE] Try again later"

    def __init__(self):
        self.mailbox = None

    @property
    def folders(self):
        return [self.junk, self.archive, self.trash, self.sent, *self.other_folders]

    def attach(self, mailbox):
        self.mailbox, mailbox.proxy.profile = mailbox, self
        (mailbox.home / "password").write_text(APP_PASSWORD)
        mailbox.configure(oauth2=self.oauth2)

    def attributes(self):
        return {self.junk: "\\Junk", self.trash: "\\Trash", self.sent: "\\Sent"} if self.special_uses else {}

    def answer(self, heard):
        """The provider's own answer to the last of a connection's commands, or None to ask Dovecot."""
        return

    def rewrite_command(self, command):
        return command

    def rewrite_answer(self, line):
        line = re.sub(rb"(?<=CAPABILITY IMAP4rev1)[^\]\r]*", f" {self.capabilities}".encode(), line)
        if listed := re.fullmatch(rb'\* LIST \(.*?\) "/" "?(.*?)"?\r\n', line):
            attribute = self.attributes().get(listed[1].decode())
            if attribute and attribute.encode() not in line:
                return line.replace(b"(", f"({attribute} ".encode(), 1).replace(b" )", b")", 1)
        return line


class Gmail(Profile):
    """All Mail shows every message that is not in Spam or Trash, and is the only place of archived mail."""

    capabilities = f"{Profile.capabilities} X-GM-EXT-1 LIST-STATUS SPECIAL-USE"
    junk, archive, trash, sent = "[Gmail]/Spam", "[Gmail]/All Mail", "[Gmail]/Trash", "[Gmail]/Sent Mail"
    other_folders = ("[Gmail]/Drafts",)
    fetch_refusal = login_refusal = "NO [ALERT] Account exceeded command or bandwidth limits. (Failure)"

    _not_labels = (junk, archive, trash, "[Gmail]")

    def attributes(self):
        return super().attributes() | {self.archive: "\\All", "[Gmail]/Drafts": "\\Drafts"}

    def rewrite_command(self, command):
        if command.startswith("LIST"):
            self._update_all_mail()
        if command == 'UID SEARCH X-GM-RAW "-in:sent -in:drafts"':
            with self._client() as client:
                own = _held(client, self.sent) | _held(client, "[Gmail]/Drafts")
                uids = [uid for raw, uid in _held(client, self.archive).items() if raw not in own]
            return f"UID SEARCH UID {','.join(map(str, uids))}"
        return command

    def _update_all_mail(self):
        with self._client() as client:
            thrown_out = _held(client, self.junk) | _held(client, self.trash)
            shown = _held(client, self.archive)
            if gone := [uid for raw, uid in shown.items() if raw in thrown_out]:
                client.delete_messages(gone)
                client.uid_expunge(gone)
            for folder in {name for *_, name in client.list_folders()} - {*self._not_labels}:
                if new := [uid for raw, uid in _held(client, folder).items() if raw not in shown]:
                    client.copy(new, self.archive)

    @contextmanager
    def _client(self):
        with self.mailbox.server.client(self.mailbox.user) as client:
            yield client


class Microsoft(Profile):
    """It takes only OAuth2, keeps no keywords, and sends an untagged line before IDLE's `+`."""

    capabilities = "IDLE MOVE UIDPLUS NAMESPACE ID AUTH=PLAIN AUTH=XOAUTH2"
    junk, trash, sent = "Junk-E-Mail", "Deleted Items", "Sent Items"
    other_folders = ("Kalender",)
    oauth2 = True
    fetch_refusal = "NO Request is throttled. Suggested Backoff Time: 299910 milliseconds"
    login_refusal = "NO User is authenticated but not connected."

    def answer(self, heard):
        if heard[-1].startswith(("LOGIN", "AUTHENTICATE PLAIN")):
            return "NO AUTHENTICATE failed."
        return "OK STORE completed." if re.match(r"UID STORE .*\$", heard[-1]) else None

    def rewrite_answer(self, line):
        return b"* 0 RECENT\r\n" + line if line.startswith(b"+ idling") else super().rewrite_answer(line)


class Yahoo(Profile):
    """Its Junk is called Bulk. Here it has no IDLE either."""

    capabilities = "MOVE UIDPLUS NAMESPACE ID AUTH=PLAIN"
    junk = "Bulk"
    fetch_refusal = "NO [UNAVAILABLE] UID FETCH Server error while fetching messages"


class ICloud(Profile):
    """It offers AUTHENTICATE PLAIN and refuses it. Here it lacks MOVE, and marks no folder's use."""

    capabilities = "IDLE UIDPLUS NAMESPACE ID AUTH=PLAIN"
    trash, sent = "Deleted Messages", "Sent Messages"
    special_uses = False

    def answer(self, heard):
        if heard[-1].startswith("AUTHENTICATE PLAIN"):
            return "NO [AUTHENTICATIONFAILED] Authentication failed."
        return None


class NetEase(Profile):
    """It opens no folder until the client has sent ID."""

    def answer(self, heard):
        if heard[-1].startswith(("SELECT", "EXAMINE")) and not any(line.startswith("ID ") for line in heard):
            return "NO SELECT Unsafe Login"
        return None


PROFILES = (Gmail, Microsoft, Yahoo, ICloud, NetEase)


def _held(client, folder):
    """A folder's UIDs by content. The folder stays open."""
    client.select_folder(folder)
    return {items[b"BODY[]"]: uid for uid, items in client.fetch(client.search(), ["BODY.PEEK[]"]).items()}
