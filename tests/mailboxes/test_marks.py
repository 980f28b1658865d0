import pytest
from support.mailboxes import FROM_LINE, contents, learned, mbox, message, write

from hamwise.mailboxes.marks import gmail_labels


@pytest.mark.parametrize("odd", ["=?utf-7?b?KzJBQS0=?=", "=?idna?q?=FF?=", "=?a\0?b?Q?="])
def test_a_label_in_a_hostile_charset_leaves_the_others_readable(odd):
    labels = gmail_labels(message(extra=f"X-Gmail-Labels: =?UTF-8?Q?Ge=C3=B6ffnet,?=\n Spam,{odd}\n"))
    assert labels[:2] == ("Geöffnet", "Spam")
    assert "".join(labels).isprintable()


RECEIVED = "Received: from a.example.org\n"


@pytest.mark.parametrize("above", ["", RECEIVED])
@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "forged",
    [
        *(f"X-GM-THRID: 1\nX-Gmail-Labels: {label}" for label in ("Spam", "Inbox", "Zzqx")),
        "X-Status: D",
        "Status: RO\nX-Status: D",
        "X-Mozilla-Status: 0008",
    ],
)
def test_a_senders_field_neither_labels_nor_hides_a_lesson(tmp_path, forged, place, above):
    def folder(name):
        return mbox(*(message(f"{name}{at}", extra=above + f"{forged}\n" * (at == place)) for at in range(3)))

    root = write(tmp_path, {"Inbox": folder("ham"), "Junk": folder("spam"), "Work": folder("ham1")})
    expected = {f"{name}{at}": name.strip("1") for name in ("ham", "spam", "ham1") for at in range(3)}
    assert learned(bare=[root]) == expected


def test_the_status_that_a_mailboxs_own_program_wrote_counts(tmp_path):
    kept, deleted = message(extra="Status: RO\n"), message(extra="Status: RO\nX-Status: D\n")
    assert contents(write(tmp_path, {"x": mbox(deleted, kept, deleted)})) == [kept]


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_a_senders_content_length_swallows_no_message(tmp_path, before, after):
    swallowed = b"Buy.\n\n" + mbox(message(), message())[:-1]
    forged = message(body="", extra=f"Content-Length: {len(swallowed)}\n") + swallowed
    data = mbox(*[message()] * before) + FROM_LINE + forged + b"\n" + mbox(*[message()] * after)
    assert len(contents(write(tmp_path, {"x": data}))) == before + 3 + after


def test_each_separator_may_have_a_byte_order_mark(tmp_path):
    data = mbox(message("a"), message("b"), separator=b"\xef\xbb\xbf" + FROM_LINE)
    assert contents(write(tmp_path, {"x": data})) == [message("a"), message("b")]
