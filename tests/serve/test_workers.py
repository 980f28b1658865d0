"""Starting, stopping, crashing, and a store that is busy or down."""

import os
import signal
import socket
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.mail import clear_ham, clear_spam, numbered, run
from support.programs import eventually, free_port
from support.service import PATIENCE, open_folder, request, rest_of, serving, stamps, started
from support.stores import configure
from support.web import Client

from hamwise.serve import addresses
from hamwise.serve.milter_wire import CONTINUE, options, packet
from hamwise.serve.probe import probe
from hamwise.store import changing
from hamwise.store.ledger import access_keys


@contextmanager
def only(service, worker):
    """Freeze the other workers, so that this one must answer."""
    others = service.workers() - {worker}
    for other in others:
        os.kill(other, signal.SIGSTOP)
    try:
        eventually(lambda: all(state(other) == "T" for other in others))
        yield
    finally:
        for other in others:
            os.kill(other, signal.SIGCONT)


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def test_a_lesson_counts_for_the_next_verdict_in_every_worker(service):
    first, second = service.workers()
    for teacher, judge, label in ((first, second, "ham"), (second, first, "spam")):
        with only(service, teacher):
            assert service.teach(clear_spam(), label, "ann")
        with only(service, judge):
            assert service.verdict(clear_spam(), "ann") == label


def test_two_hundred_clients_at_once_all_get_their_own_answer(service):
    mails = [numbered(clear_spam(), number) for number in range(200)]
    clients = [service.connect() for _ in mails]
    for client, raw in zip(clients, mails, strict=True):
        client.sendall(request("PROCESS", raw))
    for client, raw in zip(clients, mails, strict=True):
        with client:
            reply = rest_of(client)
        assert reply.endswith(raw)
        assert stamps(reply) == [b"spam"]


def test_a_killed_worker_is_replaced_and_its_acknowledged_lesson_holds(home):
    with serving(home) as service:
        assert service.teach(clear_spam(), "ham")
        [worker] = service.workers()
        os.kill(worker, signal.SIGKILL)
        eventually(lambda: service.workers() - {worker})
        assert service.verdict(clear_spam()) == "ham"
        assert "ended on signal 9, and is replaced" in service.log()


def test_sigterm_finishes_the_mail_in_hand_and_takes_no_more(home):
    milter, whole = f"127.0.0.1:{free_port()}", request("PROCESS", clear_spam())
    with (
        serving(home, "--milter", milter, workers=2) as service,
        service.connect() as spamc,
        addresses.connect(milter, PATIENCE) as postfix,
        addresses.connect(milter, PATIENCE) as idle,
    ):
        spamc.sendall(whole[:200])
        for session in (postfix, idle):
            session.sendall(options(6, 0x1FF, 0x1FFFFF))
            session.recv(100)
        postfix.sendall(packet(b"M", b"<>\0"))
        assert postfix.recv(100) == CONTINUE
        service.process.terminate()
        assert rest_of(idle) == b""
        eventually(lambda: "Cannot reach" in probe("spamd", service.spamd))
        spamc.sendall(whole[200:])
        postfix.sendall(packet(b"B", b"Hello") + packet(b"E"))
        assert rest_of(spamc).endswith(clear_spam())
        assert b"X-Hamwise" in rest_of(postfix)
        assert service.process.wait(PATIENCE) == 0
        assert not os.path.exists(service.spamd)


def test_workers_do_not_outlive_a_killed_service_and_its_socket_can_be_used_again(home):
    with serving(home, workers=2) as service:
        workers = service.workers()
        service.process.kill()
        eventually(lambda: all(state(worker) == "Z" for worker in workers))
        with serving(home, spamd=service.spamd) as again:
            assert again.verdict(clear_spam()) == "spam"


def test_a_lesson_that_waits_for_the_store_holds_up_no_verdict(home, trained):
    with serving(home) as service, service.connect() as teacher:
        with trained.store.writing(""):
            teacher.sendall(request("TELL", clear_spam(), Message_class="ham", Set="local"))
            assert [service.verdict(clear_spam()) for _ in range(5)] == ["spam"] * 5
        assert b"DidSet: local" in rest_of(teacher)


def test_the_service_resumes_a_refit_that_a_stop_cut_short(home, trained):
    with changing(trained.store, "") as model:
        model.require_refit()
    with serving(home):
        eventually(lambda: not trained.status().needs_rebuild)


def test_with_the_store_down_mail_passes_stamped_error_until_it_is_back(home):
    store = home / "hamwise.db"
    sound = store.read_bytes()
    store.write_bytes(b"not a database" * 100)
    with serving(home) as service:
        assert (
            service.spamc("-x", message=clear_ham()).stdout == b"X-Hamwise: error; code=store\n" + clear_ham()
        )
        assert b"Spam: False ; 0.0 / 5.0" in service.ask(request("CHECK", clear_spam()))
        assert service.spamc("-L", "spam", message=clear_spam()).returncode != 0
        assert str(store) in service.log()
        store.write_bytes(sound)
        assert service.verdict(clear_spam()) == "spam"


@pytest.mark.parametrize(
    ("settings", "flags", "status", "cause"),
    [
        ("[spamd]\nlearn_from = ['localhost']", (), 1, "`spamd.learn_from[0]` must be an IP address"),
        ("[milter]\nreject = true", (), 1, "`milter.reject` is not a setting"),
        ("[service]\nsocket_group = 'no such group'", (), 1, "`service.socket_group`"),
        ("", ("--milter", "localhost"), 2, "'localhost' is not an address"),
        ("", ("--milter", "127.0.0.1:70000"), 2, "is not an address"),
        ("", ("--milter", "missing/milter.sock"), 1, "Make its folder first"),
        ("", ("--milter", "./hamwise.db"), 1, "Address already in use"),
        ("", ("--workers", "0"), 2, "from 1 to 256"),
    ],
)
def test_a_bad_start_is_refused_in_one_line_and_leaves_nothing(home, settings, flags, status, cause):
    configure(home, settings)
    before = sorted(home.iterdir())
    result = run(home, "serve", "--spamd", "./spamd.sock", *flags, cwd=home)
    [line] = result.stderr.decode().splitlines()
    assert cause in line
    assert result.returncode == status
    assert sorted(home.iterdir()) == before


def test_a_running_services_socket_is_not_taken_over(service, home):
    assert b"Address already in use" in run(home, "serve", "--spamd", service.spamd).stderr
    assert service.verdict(clear_spam()) == "spam"


def test_a_bare_port_is_on_loopback_and_systemd_hears_when_all_is_ready(home):
    port = free_port()
    configure(home, f"[spamd]\nlisten = '{port}'")
    with open_folder() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(folder / "notify"))
        systemd.settimeout(PATIENCE)
        with started(home, env={**os.environ, "NOTIFY_SOCKET": str(folder / "notify")}) as service:
            assert systemd.recv(100) == b"READY=1"
            assert f"spamd on 127.0.0.1:{port}." in service.log()
            assert len(service.workers()) == len(os.sched_getaffinity(0))


def test_http_is_served_beside_spamd(home):
    http = f"127.0.0.1:{free_port()}"
    with serving(home, "--http", http) as service:
        assert probe("http", http) == ""
        assert service.verdict(clear_spam()) == "spam"
        assert service.stop() == 0


def test_the_metrics_outlive_a_killed_worker_and_their_files_go_with_the_service(home, trained, tmp_path):
    port, runtime = free_port(), tmp_path / "run"
    runtime.mkdir()
    api = Client(port).bearing(access_keys.create(trained.store, "", "")[0])
    with serving(home, "--http", port, env={**os.environ, "RUNTIME_DIRECTORY": str(runtime)}) as service:
        service.verdict(clear_spam())
        [worker] = service.workers()
        os.kill(worker, signal.SIGKILL)
        eventually(lambda: service.workers() - {worker})
        service.verdict(clear_spam())
        lines = api.get("/metrics").text.splitlines()
        assert any(runtime.iterdir())
    assert 'hamwise_verdicts_total{front_end="spamd",verdict="spam"} 2.0' in lines
    assert 'hamwise_verdicts_total{front_end="milter",verdict="error"} 0.0' in lines
    assert not any(runtime.iterdir())


def test_spamd_works_without_the_web_extra(home, tmp_path):
    for package in ("prometheus_client", "starlette", "uvicorn", "jinja2", "anyio"):
        (tmp_path / f"{package}.py").write_text("raise ImportError")
    with serving(home, env={**os.environ, "PYTHONPATH": str(tmp_path)}) as service:
        assert service.teach(clear_spam(), "ham")
        assert service.verdict(clear_spam()) == "ham"
