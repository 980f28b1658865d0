"""A real Dovecot that speaks IMAP over TLS on loopback, under a certificate authority made on the spot."""

import ssl
import subprocess
from contextlib import contextmanager
from itertools import count

from imapclient import IMAPClient
from support.dovecot import Installation
from support.programs import free_port, need
from support.service import PATIENCE, need_root, open_folder

PASSWORD = "made-üp"
APP_PASSWORD = "made-up-in-ascii"  # it opens every account too, and the LOGIN command can carry it
_SETTINGS = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.key
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_location = maildir:~/Maildir
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
passdb {{
  driver = static
  args = password={app_password}
}}
userdb {{
  driver = static
  args = uid=nobody gid=nogroup home={folder}/mail/%u
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
namespace inbox {{
  inbox = yes
  separator = /
  mailbox Junk {{
    special_use = \\Junk
  }}
  mailbox Quarantine {{
    special_use = \\Junk
  }}
  mailbox Discarded {{
    special_use = \\Trash
  }}
}}
"""


class ImapServer(Installation):
    """Any name is a user. `Quarantine` and `Discarded`, once created, are Junk and Trash by special use."""

    def __init__(self, folder):
        super().__init__(folder)
        self.plain_port = free_port()
        self.ca_file = folder / "ca.pem"
        self._numbers = count()

    def new_user(self):
        return f"user{next(self._numbers)}"

    def client(self, user):
        context = ssl.create_default_context(cafile=self.ca_file)
        client = IMAPClient("127.0.0.1", self.port, ssl_context=context, timeout=PATIENCE)
        client.plain_login(user, PASSWORD)
        return client


def _certify(folder):
    new = [need("openssl"), "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    authority = "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign"
    server = (
        "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    )
    for arguments in (authority, server):
        subprocess.run([*new, *arguments.split()], cwd=folder, check=True, capture_output=True)


@contextmanager
def running(more_settings=""):
    need_root("Dovecot")
    program = need("dovecot")
    with open_folder() as folder:
        server = ImapServer(folder)
        _certify(folder)
        text = _SETTINGS.format(
            folder=folder,
            port=server.port,
            plain_port=server.plain_port,
            password=PASSWORD,
            app_password=APP_PASSWORD,
        )
        server.settings.write_text(text + more_settings, encoding="utf-8")
        with server.started(program):
            yield server
