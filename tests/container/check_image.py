"""The image that `.ci/container` builds from the Containerfile. That script alone runs these checks."""

import json
import os
import shlex
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from support import imap_server
from support.imap_account import Mailbox, ham, spam
from support.programs import eventually, free_port
from support.service import open_folder

from hamwise.serve.probe import probe

BUILDAH = shlex.split(os.environ["HAMWISE_TEST_CONTAINER"])
HOME, USER = "/var/lib/hamwise", 10001


def buildah(*arguments):
    return subprocess.run(
        [*BUILDAH, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


@pytest.fixture(scope="module")
def container():
    name = buildah("from", "--pull=never", "localhost/hamwise")
    assert list(json.loads(buildah("inspect", name))["OCIv1"]["config"]["Volumes"]) == [HOME]
    buildah("config", "--volume", f"{HOME}-", name)  # or Buildah may mount an empty one over the test's
    return name


def test_a_new_volume_is_private_to_the_user(container):
    assert buildah("run", container, "--", "stat", "--format=%u %a", HOME) == f"{USER} 700"


@pytest.fixture
def volume(home):
    with open_folder() as folder:
        shutil.copytree(home, folder / "home")
        subprocess.run(["chown", "-R", f"{USER}:{USER}", folder / "home"], check=True)
        yield folder / "home"


@contextmanager
def running(container, mounts, *arguments):
    """Run the image's entry point with these arguments, or else with its default ones, as an engine would."""
    config = json.loads(buildah("inspect", container))["OCIv1"]["config"]
    command = [*config["Entrypoint"], *(arguments or config["Cmd"])]
    flags = [f"--volume={source}:{target}" for source, target in mounts.items()]
    # The shell prints its process id and becomes the command, so that the test can stop it as an engine does.
    shell = ["sh", "-c", 'echo $$; exec "$@"', "sh", *command]
    with subprocess.Popen(
        [*BUILDAH, "run", *flags, container, "--", *shell], stdout=subprocess.PIPE
    ) as process:
        pid = int(process.stdout.readline())
        assert os.stat(f"/proc/{pid}").st_uid == USER
        try:
            yield
        finally:
            os.kill(pid, signal.SIGTERM)
        assert process.wait(60) == 0


def test_it_watches_as_an_ordinary_user_with_the_password_from_a_secret(container, volume):
    with imap_server.running() as server:
        mailbox = Mailbox(server, volume)
        mailbox.check()
        secrets = volume.parent / "secrets"
        secrets.mkdir()
        (volume / "password").rename(secrets / "imap")
        (secrets / "imap").chmod(0o444)
        shutil.copy(server.ca_file, secrets)
        mailbox.configure(
            password_command="", password_file="/run/secrets/imap", ca_file="/run/secrets/ca.pem"
        )
        subprocess.run(["chown", "-R", f"{USER}:{USER}", volume], check=True)
        good, bad = mailbox.add(ham()), mailbox.add(spam())
        with running(container, {volume: HOME, secrets: "/run/secrets:ro"}):
            assert eventually(lambda: mailbox.held("Junk")) == [bad]
        assert mailbox.held() == [good]


def test_it_serves_spamd_and_http(container, volume):
    spamd, http = (f"127.0.0.1:{free_port()}" for _ in range(2))
    with running(container, {volume: HOME}, "serve", "--spamd", spamd, "--http", http):
        eventually(lambda: not probe("spamd", spamd) and not probe("http", http))
