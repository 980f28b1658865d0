"""Count the commands of an idle watcher, against a real server but with its waits skipped."""

import time
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import patch

from hamwise.imap import watcher
from hamwise.imap.connection import client as server
from hamwise.imap.connection import extensions as client
from hamwise.imap.steps import retries

# Capabilities of the servers that cost the most and the least. None is all of Dovecot's own.
SERVERS = {"IDLE and LIST-STATUS": None, "IDLE": "IDLE MOVE NAMESPACE", "Neither": "MOVE NAMESPACE"}


class _Clock:
    """Stands in for the watcher's `stopping` event. Time passes only in waits, and commands take none."""

    def __init__(self, seconds):
        self.now, self._end = 1.0, 1.0 + seconds

    def is_set(self):
        return self.now >= self._end

    def wait(self, seconds):
        self.now += seconds
        return False


def idle_commands(mailbox, seconds):
    """The lines that the watcher sends in so many seconds, from its login on. IDLE's DONE counts as one."""
    clock, before = _Clock(seconds), len(mailbox.proxy.commands)
    skipping = SimpleNamespace(monotonic=lambda: clock.now, time=time.time)
    with ExitStack() as stack:
        for module in (retries, server, watcher):
            stack.enter_context(patch.object(module, "time", skipping))
        stack.enter_context(patch.object(server, "_GLANCE_SECONDS", 10))
        stack.enter_context(patch.object(client.Client, "wait_for_news", clock.wait))
        assert mailbox.watch(clock)
    assert not mailbox.said("problem")
    return mailbox.proxy.commands[before:]


def add_folders(mailbox, total):
    """Make it so many folders in all, with an unsure folder, which is the costlier case."""
    mailbox.configure(unsure_folder="Unsure")
    mailbox.client.create_folder("Unsure")
    for number in range(total - len(mailbox.client.list_folders())):
        mailbox.client.create_folder(f"Project {number}")
