"""Truncated, oversized, slow and garbage requests leave the other clients unharmed."""

import random
import zlib
from contextlib import ExitStack, suppress

import pytest
from support.mail import clear_ham, clear_spam
from support.programs import free_port
from support.service import PATIENCE, request, rest_of, serving, stamps
from support.stores import configure

from hamwise.serve import addresses
from hamwise.serve.milter_wire import options, packet
from hamwise.serve.probe import probe

OFFER = options(6, 0x1FF, 0x1FFFFF)
PADDING = (b"-" * 70 + b"\n") * 50_000


@pytest.fixture(scope="module")
def milter():
    return f"127.0.0.1:{free_port()}"


@pytest.fixture(scope="module")
def one_worker(module_home, milter):
    configure(module_home, "[service]\nmax_message_bytes = 100_000")
    with serving(module_home, "--milter", milter) as running:
        yield running


@pytest.fixture
def service(one_worker, milter):
    """After each test the same worker must still be giving verdicts."""
    worker = one_worker.workers()
    yield one_worker
    assert one_worker.verdict(clear_spam()) == "spam"
    assert probe("milter", milter) == ""
    assert one_worker.workers() == worker
    assert "fault" not in one_worker.log()
    assert "Traceback" not in one_worker.log()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"PROCESS SPA", 76),
        (b"PROCESS SPAMC/1.5\r\nUser: a", 76),
        (request("PROCESS", clear_ham())[:-10], 76),
        (request("PROCESS", clear_ham(), Content_length=50), 76),
        (request("PROCESS", zlib.compress(clear_ham())[:-9], Compress="zlib"), 76),
        (request("PROCESS", clear_ham(), Compress="zlib"), 65),
        (request("PROCESS", Content_length=2**33), 65),
        (request("TELL", Message_class="ham", Set="local"), 65),
        (request("TELL", clear_ham() + PADDING, Message_class="ham", Set="local"), 65),
        (random.Random(1).randbytes(100_000), 76),
        (b"\0" * 100_000, 76),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_request_gets_one_line_that_says_why(service, data, code):
    [line] = service.ask(data).splitlines()
    assert line.startswith(b"SPAMD/1.0 %d " % code)


def test_a_compression_bomb_is_refused(service):
    squeeze = zlib.compressobj(1)
    bomb = b"".join(squeeze.compress(bytes(1 << 20)) for _ in range(257)) + squeeze.flush()
    assert service.ask(request("CHECK", bomb, Compress="zlib")).startswith(b"SPAMD/1.0 65 ")


def test_a_message_without_a_length_is_read_to_its_end(service):
    assert service.ask(request("PROCESS", clear_ham(), Content_length=None)).endswith(clear_ham())


@pytest.mark.parametrize("flags", [(), ("--headers",)])
def test_an_oversized_message_is_judged_by_its_first_part_and_comes_back_whole(service, flags):
    raw = clear_spam() + PADDING
    stamped = service.spamc("-x", "-s", "10000000", *flags, message=b"X-Hamwise: ham\n" + raw).stdout
    assert stamps(stamped) == [b"spam"]
    assert stamped.partition(b"\n")[2] == raw


def test_clients_that_stall_or_vanish_hold_nobody_up(service):
    with service.connect() as silent, service.connect() as halfway, service.connect() as deaf:
        halfway.sendall((whole := request("SYMBOLS", clear_ham()))[:100])
        deaf.sendall(request("PROCESS", clear_ham() + PADDING))
        with service.connect() as gone:
            gone.sendall(request("PROCESS", clear_ham() + PADDING))
        assert service.verdict(clear_spam()) == "spam"
        halfway.sendall(whole[100:])
        silent.sendall(whole)
        assert rest_of(halfway).endswith(b"HAMWISE_HAM")
        assert rest_of(silent).endswith(b"HAMWISE_HAM")


@pytest.mark.parametrize(
    "data",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        bytes(8),
        packet(b"O", b"short"),
        packet(b"E"),
        OFFER + packet(b"M", b"<>\0") + packet(b"L", b"no end")[:-2] + b"\xff" * 6,
    ],
)
def test_the_milter_hangs_up_on_garbage(service, milter, data):
    with addresses.connect(milter, PATIENCE) as client, suppress(ConnectionResetError):
        client.sendall(data)
        assert b"X-Hamwise" not in rest_of(client)


def test_the_milter_bears_any_events_in_any_order(service, milter):
    dice = random.Random(2)
    events = [
        packet(bytes([dice.choice(b"CHMRLBEADKNTUZ")]), dice.randbytes(dice.randrange(12)))
        for _ in range(600)
    ]
    with addresses.connect(milter, PATIENCE) as client:
        client.sendall(b"".join([OFFER, *events, packet(b"M"), packet(b"B", clear_spam()), packet(b"E")]))
        client.sendall(packet(b"Q"))
        assert rest_of(client).endswith(packet(b"c"))


def test_a_client_that_drips_is_dropped_when_its_pauses_add_up(home):
    configure(home, "[service]\nidle_seconds = 0.3")
    with serving(home) as service, service.connect() as client:
        client.sendall(request("CHECK", Content_length=100_000))
        client.settimeout(0.05)
        with pytest.raises((BrokenPipeError, ConnectionResetError)):
            for _ in range(PATIENCE * 20):
                client.sendall(b"x")
                with suppress(TimeoutError):
                    client.recv(1)
        assert "kept it waiting" in service.log()


def test_silent_clients_that_fill_every_place_make_way_for_one_with_mail(home):
    configure(home, "[service]\nmax_connections = 3\nidle_seconds = 3600")
    with serving(home) as service, ExitStack() as stack:
        silent = [stack.enter_context(service.connect()) for _ in range(4)]
        assert service.verdict(clear_spam()) == "spam"
        assert rest_of(silent[0]) == b""
