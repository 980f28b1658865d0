"""Dovecot's own formats, as a real Dovecot writes them."""

import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import imap_server
from support.mailboxes import contents, damaged, learned, message
from support.programs import need

from hamwise.errors import InputError
from hamwise.mailboxes import read_bytes

EXPECTED = {"kept": "ham", "moved": "spam"}
RECORD = b"2 M1e C6b2f8fc3\n\x01\x02N          %016X\n%s\n\x01\x03\nR6b2f8fc3\n\n" % (
    len(message()),
    message(),
)


@contextmanager
def written(settings):
    """A server, and the directory in which it has one message kept, one moved to Junk and one deleted."""
    with imap_server.running(settings) as server, server.client("ann") as client:
        client.create_folder("Junk")
        for name in ("kept", "moved", "deleted"):
            client.append("INBOX", message(name))
        client.select_folder("INBOX")
        client.move([2], "Junk")
        client.delete_messages([3])
        client.expunge()
        yield server, server.folder / "mail/ann/box"


@pytest.mark.parametrize("more", ["", "mail_plugins = zlib\nplugin {\n zlib_save = gz\n}\n"])
def test_sdbox_gives_each_message_as_it_was_delivered(more, tmp_path):
    with written("mail_location = sdbox:~/box\n" + more) as (_, box):
        assert contents(box) == [message("kept"), message("moved")]
        assert learned(bare=[str(box)]) == EXPECTED
        assert learned(bare=[str(box / "mailboxes/Junk/dbox-Mails")]) == {"moved": "spam"}
        assert learned(bare=[shutil.make_archive(tmp_path / "backup", "gztar", box)]) == EXPECTED


def test_mdbox_is_refused_with_a_command_that_converts_it():
    with written("mail_location = mdbox:~/box\n") as (server, box):
        with pytest.raises(InputError, match="mdbox") as refusal:
            learned(ham=[str(box)])
        assert [item.reason for item in read_bytes((box / "storage/m.1").read_bytes(), "renamed")] == [
            "dovecot"
        ]
        command = re.search(r"`doveadm (.*)`", str(refusal.value))[1]
        arguments = shlex.split(command.replace("USER", "ann").replace("NEW-FOLDER", f"{box}-copy"))
        subprocess.run([need("doveadm"), "-c", server.folder / "dovecot.conf", *arguments], check=True)
        assert learned(bare=[f"{box}-copy"]) == EXPECTED


def test_a_message_whose_attachments_are_kept_elsewhere_is_skipped():
    assert [item.reason for item in read_bytes(RECORD[:-1] + b"X1 2 - a/b\n\n", "u.1")] == ["dovecot"]


@given(st.integers(len("2 M1e C6b2f8fc3\n\1\2"), len(RECORD) - 1))
def test_a_record_that_is_cut_short_is_never_a_message(length):
    assert [item.reason for item in read_bytes(RECORD[:length], "u.1")] == ["unreadable"]


@given(damaged(RECORD))
def test_a_damaged_record_has_one_answer(data):
    assert len(list(read_bytes(data, "u.1"))) == 1
