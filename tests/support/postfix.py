"""A real Postfix on loopback, with the shipped snippet. No mail leaves the machine."""

import os
import shutil
import smtplib
import subprocess
from contextlib import contextmanager

from support.programs import eventually, free_port, need
from support.service import PATIENCE, need_root, open_folder, snippet

_MAIN = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/log
maillog_file_prefixes = {folder}
myhostname = mx.example.org
inet_interfaces = 127.0.0.1
inet_protocols = all
mynetworks = 127.0.0.1/32
mydestination =
alias_maps =
alias_database =
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
lmtp_dns_support_level = disabled
default_transport = discard
relay_transport = discard
local_transport = discard
smtpd_relay_restrictions = reject_unauth_destination
smtpd_authorized_xclient_hosts = 127.0.0.1
in_flow_delay = 0
virtual_mailbox_domains = example.org
virtual_transport = {transport}
virtual_mailbox_base = {folder}/mail
virtual_mailbox_maps = static:all/
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
"""
_MASTER = """
127.0.0.1:{port} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
anvil unix - - n - 1 anvil
error unix - - n - - error
retry unix - - n - - error
discard unix - - n - - discard
lmtp unix - - n - - lmtp
smtp unix - - n - - smtp
virtual unix - n n - - virtual
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""


def crlf(message):
    return message.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


class Postfix:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()

    @contextmanager
    def session(self, helo="mail.example.net", **client):
        """`client` is who to pose as: the `ADDR`, `NAME` and `LOGIN` of Postfix's XCLIENT command."""
        with smtplib.SMTP("127.0.0.1", self.port, "localhost", PATIENCE) as smtp:
            smtp.command_encoding = "utf-8"
            if client:
                smtp.ehlo()
                assert smtp.docmd("XCLIENT", " ".join(map("=".join, client.items())))[0] == 220
            smtp.ehlo(helo)
            yield smtp

    def send(self, message, *recipients, **client):
        with self.session(**client) as smtp:
            smtp.sendmail("sender@example.net", recipients, crlf(message))

    def delivered(self, count=1):
        """Takes the messages out of the Maildir, once there are so many."""
        new = self.folder / "mail/all/new"
        eventually(lambda: len([*new.glob("*")]) >= count)
        messages = {path: path.read_bytes() for path in sorted(new.glob("*"))}
        for path in messages:
            path.unlink()
        return list(messages.values())

    def held(self):
        return [path for path in (self.folder / "queue/hold").rglob("*") if path.is_file()]


@contextmanager
def running(milter, lmtp=None, more=""):
    """Mail for example.org goes to the socket `lmtp`, or without it into one Maildir. `more` is settings."""
    need_root("Postfix")
    program = need("postfix")
    with open_folder() as folder:
        postfix = Postfix(folder)
        for name in ("etc", "queue", "data", "mail"):
            (folder / name).mkdir()
        shutil.chown(folder / "data", "postfix")
        shutil.chown(folder / "mail", 65534)
        transport = f"lmtp:unix:{lmtp}" if lmtp else "virtual"
        shipped = snippet("postfix.cf", {"127.0.0.1:7831": milter}) + more
        (folder / "etc/main.cf").write_text(_MAIN.format(folder=folder, transport=transport) + shipped)
        (folder / "etc/master.cf").write_text(_MASTER.format(port=postfix.port))
        for path in (folder / "etc").iterdir():
            os.utime(path, (0, 0))  # Postfix waits for a file that has only just been written
        command, log = [program, "-c", folder / "etc"], folder / "log"
        try:
            subprocess.run([*command, "start"], check=True, capture_output=True, timeout=PATIENCE)
            yield postfix
        finally:
            subprocess.run([*command, "abort"], check=False, capture_output=True, timeout=PATIENCE)
            print(log.read_text(errors="replace")[-2500:] if log.exists() else "")
