"""A real Dovecot on loopback, with IMAP, LMTP and, if it is given a spamd socket, the shipped snippets."""

import imaplib
import shutil
import smtplib
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.postfix import crlf
from support.programs import eventually, free_port, lacking, need
from support.service import PATIENCE, need_root, open_folder, snippet

PASSWORD = "made-up"
GROUP = "mail"  # stands in for the group `hamwise`; the mail processes are not otherwise in it

VERSIONS = ("2.3", "2.4")

_ROOT_OF_2_4 = Path("/opt/dovecot-2.4")  # made by .ci/dovecot-2.4
# Runs a command in that folder. The mounts let it see the test's files, and end with the process.
_CHROOT = """set -e
mkdir -p "$0${TMPDIR:=/tmp}"
for path in /dev "$TMPDIR" /etc/passwd /etc/group; do mount --rbind "$path" "$0$path"; done
exec chroot "$0" "$@"
"""
_SCRIPTS = ("deliver.sieve", "file-spam.sieve", "learn-spam.sieve", "learn-ham.sieve")
_SETTINGS_OF = {
    "2.3": """
disable_plaintext_auth = no
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid=nobody gid=nogroup home={folder}/mail/%u
}}
plugin {{
  sieve = ~/.dovecot.sieve
}}
""",
    "2.4": """dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
auth_allow_cleartext = yes
mail_driver = maildir
mail_home = {folder}/mail/%{{user}}
mail_path = ~/Maildir
mail_uid = nobody
mail_gid = nogroup
passdb static {{
  password = {password}
}}
userdb static {{
}}
sieve_script personal {{
  path = ~/.dovecot.sieve
}}
""",
}
_SETTINGS = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
postmaster_address = postmaster@example.org
mail_fsync = never
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
service anvil {{
  chroot =
}}
namespace inbox {{
  inbox = yes
  mailbox Junk {{
    auto = create
    special_use = \\Junk
  }}
  mailbox Discarded {{
    special_use = \\Trash
  }}
}}
"""


class Installation:
    """The folder in which a Dovecot keeps its settings, log and mail."""

    def __init__(self, folder):
        self.folder, self.settings, self.port = folder, folder / "dovecot.conf", free_port()
        (folder / "mail").mkdir()
        shutil.chown(folder / "mail", "nobody")
        (folder / "log").touch()
        (folder / "log").chmod(0o666)  # dovecot-lda writes to it as the mail's owner

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def maildir(self, user, folder="INBOX"):
        return self.folder / "mail" / user / "Maildir" / ("" if folder == "INBOX" else f".{folder}")

    @contextmanager
    def started(self, *program):
        with subprocess.Popen([*program, "-F", "-c", self.settings]) as process:
            try:
                eventually(lambda: "starting up" in self.log() or process.poll() is not None)
                assert process.poll() is None
                yield
            finally:
                process.terminate()


class Dovecot(Installation):
    """Any name is a user. The folder `Discarded` is Trash by its special use alone."""

    def __init__(self, folder, version):
        super().__init__(folder)
        self.version = version
        self.lmtp = folder / "run/lmtp"

    def deliver(self, message, user):
        with smtplib.LMTP(str(self.lmtp), local_hostname="localhost", timeout=PATIENCE) as lmtp:
            lmtp.sendmail("sender@example.net", user, crlf(message))

    def deliver_by_lda(self, message, user):
        command = ["/usr/lib/dovecot/dovecot-lda", "-c", self.settings, "-d", user]
        subprocess.run(self.command(*command), input=message, check=True, timeout=PATIENCE)

    def command(self, program, *arguments):
        """The command line that runs one of the programs of this version."""
        if self.version == "2.3":
            return [need(program), *arguments]
        if not _ROOT_OF_2_4.exists():
            lacking("Dovecot 2.4 is not unpacked: run .ci/dovecot-2.4")
        return ["unshare", "--mount", "sh", "-c", _CHROOT, _ROOT_OF_2_4, program, *arguments]

    def set_own_rules(self, user, script):
        """Give the user a Sieve script of their own."""
        home = self.folder / "mail" / user
        home.mkdir()
        shutil.chown(home, "nobody")
        (home / ".dovecot.sieve").write_text(script)

    def messages(self, user, folder="INBOX"):
        """As they are on disk."""
        maildir = self.maildir(user, folder)
        return [path.read_bytes() for part in ("new", "cur") for path in sorted(maildir.glob(f"{part}/*"))]

    def awaited(self, user, count=1):
        """The user's messages in Inbox and Junk, once there are so many."""

        def found():
            return self.messages(user) + self.messages(user, "Junk")

        eventually(lambda: len(found()) >= count)
        return found()

    @contextmanager
    def imap(self, user, folder="INBOX"):
        with imaplib.IMAP4("127.0.0.1", self.port, PATIENCE) as client:
            client.login(user, PASSWORD)
            assert client.select(folder)[0] == "OK"
            yield client

    def move_all(self, user, source, target):
        """The Sieve scripts have run when this returns."""
        with self.imap(user, source) as client:
            client.create(target)
            assert client.uid("MOVE", "1:*", target)[0] == "OK"
            client.noop()


def install_snippets(folder, spamd, port, version="2.3", deliver="deliver.sieve", program=None):
    """As docs/server.md says. Returns the text to add to Dovecot's settings."""
    places = {"/etc/dovecot/hamwise": folder, "/run/hamwise/spamd.sock": spamd}
    if version == "2.3":
        places["/usr/bin/spamc"] = need("spamc")
    places["-d 127.0.0.1 -p 783"] = f"-d 127.0.0.1 -p {port}" if port else f"-U {spamd}"
    folder.mkdir()
    for name in (*_SCRIPTS, "hamwise-spamc"):
        text = snippet(deliver if name == "deliver.sieve" else name, places)
        (folder / name).write_text(text, encoding="utf-8")
    if program:
        (folder / "hamwise-spamc").write_text(program)
    (folder / "hamwise-spamc").chmod(0o755)
    name = "dovecot.conf" if version == "2.3" else "dovecot-2.4.conf"
    return snippet(name, {**places, "groups = hamwise": f"groups = {GROUP}"})


@contextmanager
def running(spamd=None, port=None, version="2.3", deliver="deliver.sieve", more="", program=None):
    """`spamd` is the socket for lessons, open to `GROUP`. `port` is where deliveries get their verdict.

    `deliver` is the snippet that runs at delivery, and `more` is added to the settings.
    `program` is the text of a script to install in place of hamwise-spamc.
    """
    need_root("Dovecot")
    with open_folder() as folder:
        dovecot, scripts = Dovecot(folder, version), folder / "hamwise"
        own = (_SETTINGS_OF[version] + _SETTINGS).format(folder=folder, port=dovecot.port, password=PASSWORD)
        shipped = install_snippets(scripts, spamd, port, version, deliver, program) if spamd else ""
        dovecot.settings.write_text(own + shipped + more.replace("/etc/dovecot/hamwise", str(scripts)))
        if spamd:
            subprocess.run(dovecot.command("sievec", "-c", dovecot.settings, scripts), check=True)
        with dovecot.started(*dovecot.command("dovecot")):
            try:
                assert f"Dovecot v{version}." in dovecot.log()
                yield dovecot
            finally:
                print(dovecot.log()[-2500:])  # which pytest shows if the test failed
