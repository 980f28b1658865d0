"""`hamwise serve` in a process of its own, its clients, and the snippets that it ships."""

import os
import re
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.mail import HAMWISE
from support.programs import eventually, lacking, need

import hamwise
from hamwise.serve import addresses

SNIPPETS = Path(hamwise.__file__).parent / "snippets"
PATIENCE = 60


def snippet(name, replacements):
    """The shipped file, with the test's own paths and ports in place of the system's."""
    text = (SNIPPETS / name).read_text(encoding="utf-8")
    for shipped, ours in replacements.items():
        text = text.replace(shipped, str(ours))
    return text


@contextmanager
def open_folder():
    """Unlike pytest's, it can be entered by a server's accounts, and a socket's path in it is short."""
    with tempfile.TemporaryDirectory(prefix="hamwise-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def need_root(program):
    if os.geteuid():
        lacking(f"only root can start {program}")


def request(verb, message=b"", version="1.5", **fields):
    """The bytes of a spamd request. A field whose value is None is left out."""
    fields = {"Content_length": len(message), **fields}
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items() if value is not None]
    return f"{verb} SPAMC/{version}\r\n{''.join(lines)}\r\n".encode() + message


def stamps(raw):
    return re.findall(rb"(?im)^x-hamwise *: *(\w+)", raw)


def rest_of(client):
    with client.makefile("rb") as replies:
        return replies.read()


class Service:
    def __init__(self, process, log_file, spamd):
        self.process = process
        self.spamd = spamd
        self._log_file = log_file

    def log(self):
        return self._log_file.read_text()

    def workers(self):
        pid = self.process.pid
        return {int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()}

    def connect(self):
        return addresses.connect(self.spamd, PATIENCE)

    def ask(self, data):
        with self.connect() as client:
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
            return rest_of(client)

    def verdict(self, message, user=None):
        """`spam`, `ham`, `unsure` or `error`."""
        return self.ask(request("SYMBOLS", message, User=user)).rpartition(b"HAMWISE_")[2].decode().lower()

    def teach(self, message, label, user=None):
        """Whether it was acknowledged."""
        reply = self.ask(request("TELL", message, User=user, Message_class=label, Set="local"))
        return reply.startswith(b"SPAMD/1.1 0 EX_OK")

    def spamc(self, *flags, message=b""):
        place = addresses.parse(self.spamd)
        where = ["-U", place] if isinstance(place, str) else ["-d", place[0], "-p", str(place[1])]
        command = [need("spamc"), "-F", os.devnull, *where, *flags]
        return subprocess.run(command, input=message, capture_output=True, timeout=PATIENCE, check=False)

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()


@contextmanager
def serving(home, *flags, spamd=None, workers=1, **options):
    """With spamd on a Unix socket of its own, unless `spamd` names an address."""
    with open_folder() as folder:
        spamd = str(spamd or folder / "spamd.sock")
        arguments = ["--spamd", spamd, "--workers", workers, *flags]
        with started(home, *arguments, spamd=spamd, **options) as service:
            yield service


@contextmanager
def started(home, *flags, spamd=None, **options):
    """With no flags but these. `spamd` only tells the clients where to go."""
    with open_folder() as folder, open(folder / "log", "ab") as log:
        command = [*HAMWISE, "--home", str(home), "serve", *map(str, flags)]
        service = Service(subprocess.Popen(command, stderr=log, **options), folder / "log", str(spamd))
        try:
            eventually(lambda: "Serving" in service.log() or service.process.poll() is not None)
            assert service.process.poll() is None, service.log()
            yield service
        finally:
            service.stop()
            print(service.log()[-2500:])  # which pytest shows if the test failed
