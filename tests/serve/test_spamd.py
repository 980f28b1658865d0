"""Real spamd clients, on every verb."""

import asyncio
import os
import re

import aiospamc
import pytest
from support.mail import clear_ham, clear_spam, message
from support.programs import free_port
from support.service import request, serving, stamps
from support.stores import configure

import hamwise
from hamwise.serve.probe import probe
from hamwise.verdict.sender_lists import lists


def test_ping_is_answered_and_skip_is_not(service):
    assert service.spamc("-K").stdout == b"SPAMD/1.5 0\n"
    assert service.ask(b"SKIP SPAMC/1.5\r\n\r\n") == b""


def test_check_gives_the_log_odds_moved_so_that_the_cutoff_is_five(service, trained):
    for raw, status in ((clear_spam(), 1), (clear_ham(), 0)):
        verdict, result = trained.classify(raw), service.spamc("-c", message=raw)
        assert result.stdout == b"%.1f/5.0\n" % (5 + verdict.log_odds - verdict.cutoff)
        assert result.returncode == status


def test_symbols_and_reports_hold_the_verdict_and_no_clue(service):
    assert service.spamc("-y", message=clear_spam()).stdout == b"HAMWISE_SPAM"
    assert re.fullmatch(
        rb"\S+/5.0\nham; probability=0\.\d+\n", service.spamc("-R", message=clear_ham()).stdout
    )
    assert re.fullmatch(rb"spam; probability=[\d.]+\n", service.spamc("-r", message=clear_spam()).stdout)
    assert service.spamc("-r", message=clear_ham()).stdout == b""


@pytest.mark.parametrize("flags", [(), ("--headers",)])
@pytest.mark.parametrize(
    "raw",
    [
        b"X-Eight-Bit: caf\xe9\n" + clear_spam(),
        clear_spam().replace(b"\n", b"\r\n"),
        clear_spam().replace(b"\n\n", b"\n\r\n", 1) + b"\nno final line end",
    ],
    ids=["eight-bit", "crlf", "mixed"],
)
def test_process_and_headers_change_nothing_but_the_stamp(service, flags, raw):
    result = service.spamc("-x", "-E", *flags, message=b"x-hamwise: ham\n" + raw)
    assert stamps(result.stdout) == [b"spam"]
    assert result.stdout.partition(b"\n")[2] == raw
    assert result.returncode == 1


def test_tell_learns_once_relabels_and_forgets(service):
    def tell(*flags):
        result = service.spamc("-u", "teller", *flags, message=clear_spam())
        assert result.returncode == 0
        return b"already" not in result.stdout, service.verdict(clear_spam(), "teller")

    assert tell("-L", "ham") == (True, "ham")
    assert tell("-L", "ham") == (False, "ham")
    assert tell("-L", "forget") == (True, "spam")
    assert tell("-L", "forget") == (False, "spam")
    assert tell("-C", "revoke")[1] == "ham"
    assert tell("-C", "report")[1] == "spam"


def test_aiospamc_works_on_every_verb_and_with_compression(service):
    async def calls():
        where = {"socket_path": service.spamd, "user": "aio", "compress": True}
        assert (await aiospamc.ping(socket_path=service.spamd)).message == "PONG"
        for call, expected in [
            (aiospamc.check, b""),
            (aiospamc.symbols, b"HAMWISE_SPAM"),
            (aiospamc.report, b"spam; "),
            (aiospamc.report_if_spam, b"spam; "),
            (aiospamc.headers, b"X-Hamwise: spam"),
            (aiospamc.process, b"X-Hamwise: spam"),
        ]:
            reply = await call(clear_spam(), **where)
            assert reply.headers.spam.value
            assert reply.body.startswith(expected)
        assert reply.body.endswith(clear_spam())
        assert (await aiospamc.tell(clear_spam(), "ham", set_action="local", **where)).headers.did_set.local
        assert not (await aiospamc.check(clear_spam(), **where)).headers.spam.value
        assert (await aiospamc.check(b"", socket_path=service.spamd)).status_code == 0

    asyncio.run(calls())


def test_the_score_follows_a_sender_list_that_overrules_the_model(service, module_home):
    with hamwise.open(module_home, "lister") as spam_filter:
        lists.add(spam_filter, "block", ["pest@example.net"])
        lists.add(spam_filter, "allow", ["friend@example.net"], unverified=True)
    for raw, sender, expected in (
        (clear_ham(), b"pest", b"Spam: True ; 5.0 / 5.0"),
        (clear_spam(), b"friend", b"Spam: False ; 0.0 / 5.0"),
    ):
        listed = re.sub(rb"(?m)^From: .*", b"From: %s@example.net" % sender, raw, count=1)
        assert expected in service.ask(request("CHECK", listed, User="lister"))


def test_a_user_is_only_ever_a_name(service, module_home, tmp_path):
    for user in ("../../outside", str(tmp_path / "elsewhere"), "a b=c'"):
        assert service.teach(clear_spam(), "ham", user)
        assert service.verdict(clear_spam(), user) == "ham"
    assert not (tmp_path / "elsewhere").exists()
    assert os.listdir(module_home.parent) == ["home"]
    assert service.verdict(clear_spam(), "\x1b[2J") == "spam"
    assert not service.teach(clear_spam(), "ham", "\x1b[2J")
    assert "\x1b" not in service.log()


def test_each_message_gets_one_log_line_and_none_of_its_text(service):
    service.verdict(message("confidential", subject="confidential"), "logged")
    [line] = [line for line in service.log().splitlines() if "user=logged" in line]
    assert re.fullmatch(
        r"spamd verdict=\w+ probability=\S+ reason=model id=\w{32} bytes=\d+ ms=\S+ \S+", line
    )
    assert "confidential" not in service.log()


@pytest.mark.parametrize(
    ("learn_from", "taken"), [([], False), (["192.0.2.1"], False), (["127.0.0.0/8"], True)]
)
def test_a_port_takes_lessons_only_from_the_listed_addresses(home, trained, learn_from, taken):
    configure(home, f"[spamd]\nlearn_from = {learn_from}")
    with serving(home, spamd=f"127.0.0.1:{free_port()}") as service:
        assert service.spamc("-L", "ham", "-u", "ann", message=clear_spam()).returncode == (
            0 if taken else 74
        )
        assert trained.for_user("ann").status().ham == taken
        assert service.verdict(clear_spam()) == "spam"


def test_a_socket_is_closed_to_others_and_takes_no_lessons_if_it_is_opened(service):
    assert os.stat(service.spamd).st_mode & 0o777 == 0o660
    os.chmod(service.spamd, 0o666)
    try:
        assert not service.teach(clear_spam(), "ham", "opened")
    finally:
        os.chmod(service.spamd, 0o660)


def test_the_probe_tells_a_listener_from_another_protocol_and_from_nothing(home):
    milter, nothing = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
    with serving(home, "--milter", milter) as service:
        assert probe("spamd", service.spamd) == probe("milter", milter) == ""
        assert "does not speak spamd" in probe("spamd", milter)
        assert "does not speak http" in probe("http", service.spamd)
        assert f"Cannot reach {nothing}" in probe("milter", f"{milter}, {nothing}")
