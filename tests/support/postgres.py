"""A real PostgreSQL server on loopback, and homes that use either store."""

import hashlib
import hmac
import os
import secrets
import shutil
import subprocess
import tempfile
from base64 import b64encode
from contextlib import contextmanager
from glob import glob
from pathlib import Path

import pytest
from support.programs import free_port, lacking, need

PASSWORD = "pw-never-shown"
_SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
shared_buffers = 32MB
fsync = off  # the tests stop the server, never the machine
"""


def _quick_verifier():
    """Hash the password for SCRAM in one round. The usual 4,096 are over half the cost of a connection."""
    salt = b"made-up"
    salted = hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), salt, 1)
    client, server = (hmac.digest(salted, name, "sha256") for name in (b"Client Key", b"Server Key"))
    parts = salt, hashlib.sha256(client).digest(), server
    return "SCRAM-SHA-256$1:{}${}:{}".format(*(b64encode(part).decode() for part in parts))


class Server:
    def __init__(self, folder):
        initdb = need("initdb", *sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True))
        self._programs = Path(initdb).resolve().parent
        self._folder = Path(folder)
        self.data = self._folder / "data"
        self.port = free_port()
        self._account = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        password_file = self._folder / "password"
        password_file.write_text(_quick_verifier())
        if self._account:
            shutil.chown(self._folder, self._account)
            shutil.chown(password_file, self._account)
        login = ("-U", "hamwise", "-A", "password", "--pwfile", password_file)
        self._run("initdb", *login, "-E", "UTF8", "--no-locale", "--no-sync")
        with open(self.data / "postgresql.conf", "a") as settings:
            settings.write(f"{_SETTINGS}port = {self.port}\n")

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", self._folder / "log")

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-w", "-m", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def url(self, database):
        return f"postgresql://hamwise:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        execute(self.url("postgres"), f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return self.url(name)

    def drop_databases(self):
        """Files that have not reached the disk yet are much quicker to delete."""
        own = self.url("postgres")
        for (name,) in execute(own, "SELECT datname FROM pg_database WHERE datname LIKE 'test%'"):
            execute(own, f"DROP DATABASE {name} WITH (FORCE)")

    def new_home(self, home):
        """Make the folder `home`, with settings that point to an empty database."""
        home.mkdir(mode=0o700)
        (home / "hamwise.toml").touch(mode=0o600)
        (home / "hamwise.toml").write_text(f'store = "{self.new_database()}"\n')
        return home

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self.data, *arguments]
        result = subprocess.run(command, user=self._account, cwd=self._folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


def execute(url, statement):
    """Run a statement behind hamwise's back, and return its rows."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def running():
    """A server of the caller's own, which it may stop and start."""
    try:
        import psycopg  # noqa: F401
    except ImportError:
        lacking("the postgres extra is not installed")
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="hamwise-postgres-") as folder:
        server = Server(folder)
        try:
            server.start()
            yield server
        finally:
            server.stop("immediate")


@pytest.fixture(scope="session")
def postgres_server():
    with running() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The server that tests share. One that stops a server uses `running` instead."""
    yield postgres_server
    postgres_server.drop_databases()


@pytest.fixture(params=["sqlite", "postgres"])
def any_home(request, tmp_path):
    """A new, empty home on each store. It has a hamwise.toml, to which a test may append."""
    home = tmp_path / "any-home"
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_home(home)
    home.mkdir(mode=0o700)
    (home / "hamwise.toml").touch(mode=0o600)
    return home
