"""The two codecs, without a socket."""

import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.service import request

from hamwise.serve import milter_wire, spamd_wire
from hamwise.serve.connections import Refusal
from hamwise.serve.spamd_wire import Request, parse_request
from hamwise.values import Verdict


def verdict(label, log_odds, cutoff=4.6, reason="model"):
    return Verdict(label, 0.5, log_odds, reason, "tuned", "", cutoff)


def test_a_request_is_understood_only_once_its_head_is_whole():
    data = request("TELL", b"mail", User="ann", Message_class="Spam", Set="local, remote")
    start = len(data) - 4
    assert parse_request(data) == (Request("TELL", (1, 5), "ann", 4, label="spam"), start)
    assert [parse_request(data[:cut]) for cut in range(start)] == [None] * start


def test_line_ends_and_the_case_of_names_do_not_matter():
    assert parse_request(b"CHECK SPAMC/1.2\nCONTENT-LENGTH:7\n\n")[0] == Request("CHECK", (1, 2), length=7)


@pytest.mark.parametrize(
    "data",
    [
        b"GET / HTTP/1.1\r\n",
        b"CHECK SPAMC/1.5\r\nno colon\r\n\r\n",
        b"CHECK SPAMC/1.5\r\n" + b"User: a" * 2000,
        b"CHECK SPAMC/1.5\r\nContent-length: 1\r\ncontent-length: 2\r\n\r\n",
        *(request("CHECK", Content_length=length) for length in ("-1", "", "1e3", "²", 2**40, "9" * 5000)),
        request("CHECK", Compress="gzip"),
        request("TELL", Set="local"),
        request("TELL", Set="local", Remove="local", Message_class="ham"),
    ],
    ids=lambda data: repr(data[:45]),
)
def test_a_malformed_request_is_refused(data):
    with pytest.raises(Refusal):
        parse_request(data)


@given(st.sampled_from([b"", b"TELL SPAMC/1.5\r\n", b"CHECK SPAMC/1.5\r\nContent-length:"]), st.binary())
def test_any_bytes_are_a_request_or_too_few_or_refused(start, rest):
    with suppress(Refusal):
        found = parse_request(start + rest + b"\r\n\r\n")
        assert found is None or 0 < found[1] <= len(start + rest) + 4


@given(
    st.sampled_from(["spam", "ham", "unsure", "error"]),
    st.floats(-1e6, 1e6),
    st.floats(-20, 20),
    st.sampled_from(["model", "untrained", "allow", "block"]),
)
def test_the_number_and_the_word_always_agree_with_the_label(label, log_odds, cutoff, reason):
    reply = spamd_wire.summary_reply(Request("CHECK", (1, 5)), verdict(label, log_odds, cutoff, reason), "")
    _, word, _, score, _, threshold = reply.splitlines()[1].split()
    assert (word == b"True") == (float(score) >= float(threshold)) == (label == "spam")


def test_the_cutoff_is_five_and_just_under_it_does_not_round_up():
    assert spamd_wire.score(verdict("spam", 9.0, cutoff=9.0)) == 5.0
    assert spamd_wire.score(verdict("unsure", 8.999, cutoff=9.0)) == 4.9


def test_an_old_client_gets_one_field():
    old, spam = Request("REPORT", (1, 2)), verdict("spam", 6.6)
    assert (
        spamd_wire.summary_reply(old, spam, "x") == b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; 7.0 / 5.0\r\n\r\nx\n"
    )
    assert spamd_wire.message_reply(old, spam, 3) == b"SPAMD/1.1 0 EX_OK\r\nContent-length: 3\r\n\r\n"


@given(st.binary(min_size=1, max_size=1), st.binary(), st.binary())
def test_a_packet_is_read_back_once_it_is_whole(command, data, more):
    packet = milter_wire.packet(command, data)
    assert milter_wire.first_packet(packet + more) == (command, data, len(packet))
    assert milter_wire.first_packet(packet[:-1]) is None


@pytest.mark.parametrize("length", [0, milter_wire.MAX_PACKET_BYTES + 1])
def test_a_packet_of_an_impossible_length_is_refused_at_once(length):
    with pytest.raises(milter_wire.MilterError):
        milter_wire.first_packet(struct.pack(">I", length))


def test_nothing_is_asked_of_a_mail_server_that_it_did_not_offer():
    answer, agreed = milter_wire.negotiate(struct.pack(">III", 2, 0x3F, 0x7F), quarantine=False)
    assert answer == milter_wire.options(2, 0x11, 0x40)
    assert {b"C", b"H", b"M", b"R", b"L", b"B"} <= agreed.answered
    with pytest.raises(milter_wire.MilterError):
        milter_wire.negotiate(struct.pack(">III", 6, 0x1F, 0), quarantine=True)
