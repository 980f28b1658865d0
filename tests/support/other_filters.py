"""Debian's SpamAssassin and rspamd on loopback, with their stock rules but no network checks or DNS."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

from support.programs import eventually, free_port, need
from support.service import PATIENCE, need_root, open_folder, snippet

# Both filters get one more rule, which gives this header enough points for spam, as a block list would.
LISTED = b"X-Listed: yes\n"

_SPAMASSASSIN = """
dns_available no
header LISTED exists:X-Listed
score LISTED 9
"""
# Debian's own rspamd.conf, less the modules: they are what asks block lists and fetches maps.
_RSPAMD = """
lua = "$RULESDIR/rspamd.lua"
.include "$CONFDIR/metrics.conf"
.include "$CONFDIR/actions.conf"
.include "$CONFDIR/groups.conf"
regexp { LISTED { re = "X-Listed=/yes/H"; score = 9; } }
options {
  filters = "regexp";
  url_tld = "$LOCAL_CONFDIR/suffixes";  # the real list takes it ten seconds to compile
  disable_hyperscan = true;
  disable_monitoring = true;
  hs_cache_dir = "$DBDIR/missing/";  # or it compiles its patterns all the same, for seconds
  dns { nameserver = "127.0.0.1:%(dns)d"; sockets = 1; }
}
logging { type = "console"; level = "warning"; }
worker "normal" { bind_socket = "127.0.0.1:%(http)d"; count = 1; }
worker "rspamd_proxy" {
  bind_socket = "127.0.0.1:%(milter)d";
  count = 1;
  milter = true;
  upstream "local" { default = true; hosts = "127.0.0.1:%(http)d"; }
}
"""


def _at(port):
    """The plug-ins are given a host's name, as between containers."""
    return {"7830": port, "127.0.0.1": "localhost"}


@contextmanager
def _listening(command, *ports):
    """Run a server, and wait until its ports take connections."""

    def is_up(port):
        assert process.poll() is None
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: all(map(is_up, ports)))
            yield
        finally:
            process.terminate()


class SpamAssassin:
    def __init__(self):
        self.port = free_port()

    def process(self, raw, user="nobody"):
        """The message as SpamAssassin passes it on."""
        command = [need("spamc"), "-F", os.devnull, "-x", "-d", "127.0.0.1", "-p", str(self.port), "-u", user]
        return subprocess.run(command, input=raw, capture_output=True, check=True, timeout=PATIENCE).stdout

    def scan(self, raw, user="nobody"):
        """The total score, and the names of the rules that matched."""
        status = re.search(
            rb"X-Spam-Status: .*?score=(\S+).*?tests=(.*?)autolearn", self.process(raw, user), re.S
        )
        return float(status[1]), set(re.findall(r"\w+", status[2].decode()))


@contextmanager
def spamassassin(hamwise_port=None):
    """With a port, the shipped plug-in is installed and asks hamwise there."""
    need_root("SpamAssassin")
    program, server = need("spamd"), SpamAssassin()
    with open_folder() as folder:
        for plugins in Path("/etc/spamassassin").glob("*.pre"):
            shutil.copy(plugins, folder)
        (folder / "local.cf").write_text(_SPAMASSASSIN + ("" if hamwise_port else "use_bayes 0\n"))
        if hamwise_port:
            (folder / "hamwise.cf").write_text(snippet("spamassassin.cf", {}))
            (folder / "hamwise.pm").write_text(snippet("spamassassin.pm", _at(hamwise_port)))
        flags = ["--local", "--nouser-config", "--username=nobody", "--max-children=1", "--syslog=stderr"]
        command = [program, *flags, f"--siteconfigpath={folder}", f"--listen=127.0.0.1:{server.port}"]
        with _listening(command, server.port):
            yield server


class Rspamd:
    def __init__(self, folder):
        self.http_port, self.milter_port = free_port(), free_port()
        self._places = [f"--var={name}={folder}" for name in ("LOCAL_CONFDIR", "DBDIR", "RUNDIR")]
        self._settings = ["-c", folder / "rspamd.conf"]

    def command(self):
        return [need("rspamd"), *self._places, *self._settings, "-f", "-u", "nobody", "-g", "nogroup"]

    def scan(self, raw, user="nobody@example.org"):
        """The total score, and the names of the rules that matched."""
        connection = HTTPConnection("127.0.0.1", self.http_port, timeout=PATIENCE)
        connection.request("POST", "/checkv2", raw, {"Rcpt": user})
        with connection.getresponse() as response:
            result = json.load(response)
        return result["score"], set(result["symbols"])

    def weight(self, symbol):
        command = [need("rspamadm"), *self._places, "configdump", *self._settings, "--json", "--groups"]
        groups = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        return next(group["symbols"][symbol] for group in groups.values() if symbol in group["symbols"])[
            "score"
        ]


@contextmanager
def rspamd(hamwise_port=None):
    """With a port, the shipped rule is installed and asks hamwise there."""
    need_root("rspamd")
    # rspamd cannot start without a name server, so it gets a socket of ours, which must stay silent.
    with open_folder() as folder, socket.socket(type=socket.SOCK_DGRAM) as dns:
        dns.bind(("127.0.0.1", 0))
        dns.setblocking(False)
        shutil.chown(folder, "nobody")
        server = Rspamd(folder)
        ports = {"dns": dns.getsockname()[1], "http": server.http_port, "milter": server.milter_port}
        (folder / "suffixes").write_text("com\nnet\norg\nexample\n")
        (folder / "rspamd.conf").write_text(_RSPAMD % ports)
        if hamwise_port:
            (folder / "rspamd.local.lua").write_text(snippet("rspamd.lua", _at(hamwise_port)))
            (folder / "local.d").mkdir()
            (folder / "local.d/statistics_group.conf").write_text(snippet("rspamd-statistics.conf", {}))
        with _listening(server.command(), server.http_port, server.milter_port):
            yield server
        with suppress(BlockingIOError):
            raise AssertionError(f"rspamd asked for a name: {dns.recv(512)}")
