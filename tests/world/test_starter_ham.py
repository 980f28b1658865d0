import mailbox
import re
from contextlib import closing
from email.utils import parseaddr
from pathlib import Path

import pytest

import hamwise.world

FILES = sorted((Path(hamwise.world.__file__).parent / "starter_ham").glob("*.mbox"))


@pytest.fixture(scope="module")
def messages():
    found = []
    for path in FILES:
        with closing(mailbox.mbox(path, create=False)) as box:
            found += box
    return found


def test_every_message_is_well_formed(messages):
    assert len(messages) >= 100
    for message in messages:
        assert message["Date"] and message["Message-ID"]
        assert not [defect for part in message.walk() for defect in part.defects]


def test_every_message_has_a_sender_of_its_own(messages):
    assert len({parseaddr(message["From"])[1] for message in messages}) == len(messages)


def test_no_address_can_belong_to_a_real_person(messages):
    headers = ("From", "To", "Cc", "Reply-To", "Sender", "Return-Path")
    addresses = " ".join(message.get(name, "") for message in messages for name in headers)
    for domain in re.findall(r"@([\w.-]+)", addresses):
        assert re.fullmatch(r".*\.example|example\.(com|net|org)", domain)


def test_the_files_are_small_and_have_unix_line_ends():
    content = b"".join(path.read_bytes() for path in FILES)
    assert len(content) < 600 * 1024
    assert b"\r" not in content
