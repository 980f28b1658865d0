"""Write small mailboxes."""

import re

from hypothesis import strategies as st

from hamwise.mailboxes import Entry, FolderNames, Skipped, plan, read

FROM_LINE = b"From ann@example.org Mon Jan  1 10:00:00 2024\n"


def message(subject="hello", body="Some words.\n", extra=""):
    return f"{extra}From: ann@example.org\nSubject: {subject}\n\n{body}".encode()


def mbox(*messages, separator=FROM_LINE):
    return b"".join(separator + re.sub(rb"(?m)^(>*From )", rb">\1", raw) + b"\n" for raw in messages)


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return str(root)


def contents(*paths):
    """The bytes of each message, and the reason for each thing skipped."""
    return [item.raw if isinstance(item, Entry) else item.reason for item in read(list(map(str, paths)))]


def _subject(entry):
    return re.search(r"Subject: ([^\r\n]*)", entry.raw.decode())[1]


def learned(spam=(), ham=(), bare=(), **names):
    """The label of each message that would be learned, by subject. It checks the plan's total too."""
    planned = plan(spam, ham, bare, FolderNames(**names))
    pairs = [item for item in planned.messages() if not isinstance(item, Skipped)]
    assert planned.total == len(pairs)
    return {_subject(entry): label for entry, label in pairs}


def sent(spam=(), ham=(), bare=(), **names):
    """The subjects of the messages that a plan hands out as the user's sent mail."""
    entries = []
    list(plan(spam, ham, bare, FolderNames(**names)).messages(entries.append))
    return sorted(map(_subject, entries))


@st.composite
def damaged(draw, data, start=0):
    """`data` with a few stretches after `start` replaced, dropped or inserted."""
    data = bytearray(data)
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(start, len(data)))
        data[at : at + draw(st.integers(0, 4))] = draw(st.binary(max_size=4))
    return bytes(data)
