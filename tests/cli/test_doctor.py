import json
import os
from pathlib import Path

import pytest
from support import mail
from support.models import outward
from support.postgres import PASSWORD, execute
from support.programs import free_port
from support.stores import configure, tamper

import hamwise
from hamwise.cli import main
from hamwise.filter import deliver
from hamwise.verdict.sender_lists import lists


@pytest.fixture
def doctor(capsys):
    def examine(home, *flags):
        """The exit code, and what was found wrong as lines."""
        status = main(["doctor", "--home", str(home), "--json", *flags])
        found = map(json.loads, capsys.readouterr().out.splitlines())
        return status, ["{level} {check}: {message}".format(**f) for f in found if f["level"] != "ok"]

    return examine


def files(home):
    return {path.name: path.read_bytes() for path in home.iterdir()}


def test_a_missing_store_fails_and_is_not_created(doctor, any_home, tmp_path):
    before = files(any_home)
    for home in (any_home, any_home, tmp_path / "none"):
        status, [finding] = doctor(home)
        assert status == 1 and finding.startswith("failure store: There is no store at")
    assert files(any_home) == before and not (tmp_path / "none").exists()


def test_an_old_sqlite_is_named_as_the_reason_for_doing_without_the_log(doctor, home, monkeypatch):
    monkeypatch.setattr("hamwise.admin.checkup.HAS_SAFE_WAL", False)
    status, [finding] = doctor(home)
    assert status == 0 and finding.startswith("warning sqlite:") and "write-ahead logging is off" in finding


def test_a_healthy_home_passes_and_is_left_as_it_was(doctor, home):
    before = files(home)
    assert doctor(home, "--strict") == (0, [])
    assert files(home) == before


def test_counts_that_differ_fail_until_rebuild_repairs_them(doctor, any_home):
    with hamwise.open(mail.train(any_home)) as spam_filter:
        before = outward(spam_filter)
        for statement, what in (
            ("UPDATE models SET spam = 39", "the number of lessons"),
            ("UPDATE models SET tokens = 7", "the number of tokens"),
            ("UPDATE tokens SET ham = ham + 1 WHERE spam > 30", "the tokens' counts"),
            ("DELETE FROM tokens WHERE spam > 30", "the tokens' counts"),
            ("INSERT INTO tokens (model, token, spam, ham) VALUES (1, 'stray', 1, 0)", "the tokens' counts"),
            ("DELETE FROM histogram WHERE spam = 1", "the histogram"),
        ):
            tamper(any_home, statement)
            finding = (
                f"failure counts: Not as the ledger has it: {what}. Run: hamwise --home {any_home} rebuild"
            )
            assert doctor(any_home) == (1, [finding])
            spam_filter.rebuild()
        assert doctor(any_home) == (0, [])
        assert outward(spam_filter) == before


def test_a_users_layer_is_checked_too(doctor, trained):
    trained.for_user("ann o'neil").learn(mail.clear_spam(), "spam")
    tamper(trained.home, "UPDATE models SET ham = 5 WHERE name <> ''")
    assert doctor(trained.home)[1][0].endswith("""--user 'ann o'"'"'neil' rebuild""")


def test_an_index_that_lost_rows_fails_the_integrity_check(doctor, home):
    tamper(
        home,
        "PRAGMA writable_schema = ON;"
        "UPDATE sqlite_schema SET sql = replace(sql, ' seq', ' time') WHERE name = 'lessons_by_seq'",
    )
    status, [finding] = doctor(home)
    assert status == 1 and "fails SQLite's integrity check" in finding


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda f: tamper(f.home, "UPDATE models SET stale = seq + 1"), "weights: Out of date"),
        (
            lambda f: tamper(f.home, "UPDATE models SET learned_at = 100000"),
            "learning: The last lesson was on 1970",
        ),
        (
            lambda f: f.learn_all((raw, "spam") for raw in mail.sample("ham")[:35]),
            "balance: 75 spam and 5 ham: too",
        ),
        (
            lambda f: f.learn_all((raw, "ham") for raw in mail.sample("spam")[:30]),
            "home train --spam PATH",
        ),
        (lambda f: os.chmod(f.store.name, 0o644), "hamwise.db is open to other accounts. Run: chmod go="),
        (lambda f: os.chmod(f.home, 0o755), "home is open to other accounts"),
        (lambda f: lists.add(f, "allow", ["ann@example.org"]), "Set `lists.authserv_id`"),
    ],
)
def test_advice_fails_only_when_strict(doctor, trained, spoil, advice):
    spoil(trained)
    status, [finding] = doctor(trained.home)
    assert status == 0 and finding.startswith("warning") and advice in finding
    assert doctor(trained.home, "--strict")[0] == 1


def test_a_full_house_and_a_damaged_history_are_told(doctor, home):
    with hamwise.open(configure(home, "users.max_layers = 1"), "ann") as ann:
        ann.learn(mail.clear_spam(), "spam")
    (home / "history.db").touch(mode=0o600)
    (home / "history.db").write_text("not a database")
    assert [finding.partition(":")[0] for finding in doctor(home)[1]] == ["warning users", "warning history"]


def test_bad_settings_fail_and_name_the_key(doctor, home):
    status, [finding] = doctor(configure(home, "prior = 2"))
    assert status == 1 and finding.startswith("failure settings") and "`prior`" in finding


def test_a_server_that_is_down_fails_and_a_readable_password_is_told(doctor, tmp_path):
    home = configure(
        tmp_path / "home", f'store = "postgresql://hamwise:{PASSWORD}@127.0.0.1:{free_port()}/mail"'
    )
    (home / "hamwise.toml").chmod(0o644)
    status, [settings, store] = doctor(home)
    assert status == 1 and "hamwise.toml is open" in settings and "cannot be reached" in store
    assert PASSWORD not in settings + store


def test_a_database_that_takes_no_lessons_fails(doctor, postgres, tmp_path):
    home = postgres.new_home(tmp_path / "home")
    with hamwise.open(home) as spam_filter:
        spam_filter.status()
    url = spam_filter.settings.store
    execute(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_read_only = on")
    status, findings = doctor(home)
    assert status == 1 and "is read-only" in findings[0]


def test_listeners_and_accounts_that_do_not_answer_fail(doctor, home):
    port = free_port()
    configure(home, "".join(f'{kind}.listen = "127.0.0.1:{port}"\n' for kind in ("spamd", "milter", "http")))
    account = f'host = "127.0.0.1"\nport = {port}\nusername = "ann"\npassword_command = "echo made-up"'
    status, findings = doctor(configure(home, f"[accounts.work]\n{account}"))
    checks = [finding.partition(":")[0] for finding in findings]
    assert (status, checks) == (1, [f"failure {kind}" for kind in ("spamd", "milter", "http", "imap")])


def test_the_servers_name_is_suggested_from_recent_mail_until_it_is_set(doctor, trained):
    lists.add(trained, "allow", ["ann@example.org"])
    for number in range(3):
        results = f"Authentication-Results: mx{number}.messagingengine.com; dkim=none\n"
        deliver(trained, mail.message(f"Hello {number}", headers=results), source="filter")
    assert 'set authserv_id = ".messagingengine.com" under [lists]' in doctor(trained.home)[1][-1]
    assert doctor(configure(Path(trained.home), 'lists.authserv_id = ".messagingengine.com"')) == (0, [])
