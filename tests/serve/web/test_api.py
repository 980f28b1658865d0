"""The API answers as the command line does, and `hamwise serve` sums its workers."""

import os
import signal

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import mail, service
from support.commands import call
from support.programs import eventually, free_port
from support.web import Client, remembered, running

from hamwise.filter import read
from hamwise.store.ledger import access_keys

SPAM, HAM = mail.clear_spam(), mail.clear_ham()


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("/v1/classify", ["classify"]),
        ("/v1/classify?engine=Bernoulli", ["classify", "--engine", "bernoulli"]),
        ("/v1/explain", ["explain"]),
        ("/v1/explain?top=3&engine=spamstamp", ["explain", "--top", 3, "--engine", "spamstamp"]),
    ],
)
def test_a_verdict_is_the_json_of_the_command_line(shared_site, module_home, tmp_path, path, command):
    (file := tmp_path / "spam.eml").write_bytes(SPAM)
    [printed] = mail.records(call(module_home, "--json", *command, file))
    assert shared_site.program().post(path, SPAM).json == printed | {"source": "http"}


def test_the_status_is_the_json_of_the_command_line(shared_site, module_home):
    assert [shared_site.program().get("/v1/status").json] == mail.records(
        call(module_home, "--json", "status")
    )


@pytest.mark.parametrize("by_id", [False, True])
def test_a_lesson_counts_at_once_and_can_be_forgotten(site, by_id):
    api = site.program()
    assert api.post("/v1/classify", SPAM).json["verdict"] == "spam"
    first, again = (api.post("/v1/learn?label=ham", SPAM).json for _ in range(2))
    assert (first["batch"], first["learned"], again["batch"], again["known"]) == (2, 1, None, 1)
    assert api.post("/v1/classify", SPAM).json["verdict"] == "ham"
    answer = api.post(f"/v1/forget?id={read(SPAM).id}") if by_id else api.post("/v1/forget", SPAM)
    assert (answer.json["forgotten"], remembered(site.filter)) == (1, [])
    assert api.post("/v1/classify", SPAM).json["verdict"] == "spam"


def test_a_users_lesson_changes_only_that_users_verdicts(site):
    site.program("ann").post("/v1/learn?label=ham", SPAM)
    verdicts = [site.program(user).post("/v1/classify", SPAM).json["verdict"] for user in ("ann", "bob", "")]
    assert verdicts == ["ham", "spam", "spam"]


def test_only_a_plain_verdict_is_remembered(site):
    api = site.program("ann")
    for path in ("/v1/explain", "/v1/classify?engine=bernoulli", "/why/file"):
        assert api.post(path, HAM).status == 200
    api.post("/v1/classify", SPAM)
    assert [(e.id, e.user, e.source) for e in remembered(site.filter)] == [(read(SPAM).id, "ann", "http")]


def test_a_broken_store_is_503_and_tells_a_stranger_no_path(home):
    (home / "hamwise.db").write_bytes(b"not a store" * 100)
    with running(home) as site:
        for answer in (site.stranger.get("/healthz"), site.stranger.bearing("x").post("/v1/classify", HAM)):
            assert (answer.status, answer.json["code"]) == (503, "store")
            assert str(home) not in answer.text


def test_the_metrics_are_summed_over_workers_and_front_ends(home, trained):
    port, token = free_port(), access_keys.create(trained.store, "", "")[0]
    api = Client(port).bearing(token)
    with service.serving(home, "--http", port, workers=2) as served:
        assert Client(port).get("/healthz").json == {"status": "ok"}
        eventually(lambda: len(served.workers()) == 2)
        for number, paused in enumerate(served.workers()):  # so that each has its turn
            os.kill(paused, signal.SIGSTOP)
            try:
                assert api.post("/v1/classify", SPAM).json["verdict"] == "spam"
                assert served.verdict(HAM) == "ham"
                api.post("/v1/learn?label=ham", mail.numbered(HAM, number))
            finally:
                os.kill(paused, signal.SIGCONT)
        families = text_string_to_metric_families(api.get("/metrics").text)
        found = {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}
        eventually(lambda: {entry.source for entry in remembered(trained)} == {"http", "spamd"})
        assert token not in served.log()
    assert {key[1:]: n for key, n in found.items() if n and key[0] == "hamwise_verdicts_total"} == {
        ("http", "spam"): 2,
        ("ham", "spamd"): 2,
    }
    assert found["hamwise_lessons_total", "ham", "http"] == 2
    assert found["hamwise_verdict_seconds_count", "http"] == 2
    assert found["hamwise_model_lessons", "ham"] == 42
