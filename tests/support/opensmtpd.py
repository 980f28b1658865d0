"""A real OpenSMTPD on loopback, with the shipped snippet. It hands all mail to Dovecot.

Nobody logs in: that needs TLS, and the build in Debian 12 fails every handshake.
"""

import smtplib
import subprocess
from contextlib import contextmanager, suppress

from support.postfix import crlf
from support.programs import eventually, free_port, need
from support.service import PATIENCE, need_root, open_folder, snippet

_ROOT = "/opt/opensmtpd"  # made by .ci/opensmtpd
# Its paths are compiled in. These mounts give it the test's own, and end with the process.
_WITH_MOUNTS = f"""set -e
mount --bind {_ROOT}/usr/libexec/opensmtpd /usr/libexec/opensmtpd
mount -t tmpfs -o mode=711 spool /var/spool/smtpd
mount -t tmpfs run /run
exec "$0" "$@"
"""
_SETTINGS = """
table everyone {{ "@" = nobody }}
listen on 127.0.0.1 port {port} hostname mx.example.org filter hamwise
action dovecot lmtp "{lmtp}" rcpt-to virtual <everyone>
match from any for domain example.org action dovecot
"""


@contextmanager
def running(rspamd_port, lmtp):
    """Yields a function that sends a message."""
    need_root("OpenSMTPD")
    program, port = need("smtpd", f"{_ROOT}/usr/sbin"), free_port()
    with open_folder() as folder:
        own = _SETTINGS.format(folder=folder, port=port, lmtp=lmtp)
        (folder / "smtpd.conf").write_text(snippet("opensmtpd.conf", {"11333": rspamd_port}) + own)

        def connected():
            assert process.poll() is None
            with suppress(ConnectionRefusedError):
                return smtplib.SMTP("127.0.0.1", port, "mail.example.net", PATIENCE)

        def send(raw, *recipients):
            with eventually(connected) as smtp:
                smtp.sendmail("ann@example.org", recipients, crlf(raw))

        command = ["unshare", "--mount", "sh", "-c", _WITH_MOUNTS, program, "-d", "-f", folder / "smtpd.conf"]
        with subprocess.Popen(command) as process:
            try:
                yield send
            finally:
                process.terminate()
