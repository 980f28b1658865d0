import copy
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.mail import SAMPLE

import hamwise
from hamwise import Text, mailboxes
from hamwise.store import changing


def sample(name):
    return [entry.raw for entry in mailboxes.read([str(SAMPLE / f"{name}.mbox")])]


def taught(spam_filter):
    spam_filter.learn_all((raw, label) for label in ("ham", "spam") for raw in sample(label))
    return spam_filter


@pytest.mark.parametrize("engine", ["tuned", "bernoulli", "spamstamp"])
def test_it_gives_the_verdicts_of_a_filter_on_disk(empty, engine):
    on_disk = taught(empty).classify_all(sample("new"), engine=engine)
    assert taught(hamwise.in_memory()).classify_all(sample("new"), engine=engine) == on_disk


def test_it_neither_reads_nor_writes_the_home_or_any_other_folder(tmp_path):
    (tmp_path / "hamwise.toml").write_text("not TOML")
    program = """if True:
        import hamwise
        with hamwise.in_memory() as spam_filter:
            batch = spam_filter.learn_all((f"word{n}", ("ham", "spam")[n % 2]) for n in range(30)).batch
            spam_filter.for_user("ann").learn("hello", "ham")
            spam_filter.forget("word1"), spam_filter.rebuild(), spam_filter.undo(batch)
            print(spam_filter.status().store, spam_filter.explain("word2").learned)
    """
    folders = dict.fromkeys(("HAMWISE_HOME", "HOME", "TMPDIR", "SQLITE_TMPDIR"), str(tmp_path))
    untouched = tmp_path.stat().st_mtime_ns  # a file that came and went would change it
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | folders,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == (":memory: None\n", "")
    assert tmp_path.stat().st_mtime_ns == untouched


def test_each_filter_has_a_ledger_of_its_own_which_its_users_share():
    one, other = hamwise.in_memory(), hamwise.in_memory()
    one.for_user("ann").learn(Text("hello"), "ham")
    assert (one.for_user("ann").status().ham, one.status().ham, other.for_user("ann").status().ham) == (
        1,
        0,
        0,
    )


def test_it_keeps_its_lessons_after_close_as_a_home_does():
    with hamwise.in_memory() as spam_filter:
        spam_filter.learn(Text("hello"), "ham")
    assert spam_filter.status().ham == 1


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_pickle_holds_the_lessons_settings_and_user_and_goes_its_own_way(duplicate):
    original = taught(hamwise.in_memory(settings={"prior": 0.2})).for_user("ann")
    batch = original.learn(Text("hello"), "ham").batch
    restored = duplicate(original)
    assert restored.classify_all(sample("new")) == original.classify_all(sample("new"))
    assert restored.undo(batch).forgotten == 1
    assert (restored.status().ham, original.status().ham) == (0, 1)


def test_threads_may_teach_judge_and_refit_it_at_once():
    spam_filter = hamwise.in_memory()

    def work(number):
        text = Text(f"message {number}")
        spam_filter.learn(text, ("ham", "spam")[number % 2])
        if number % 10 == 0:
            spam_filter.forget(text)
        return spam_filter.explain(text).learned

    with ThreadPoolExecutor(6) as pool:
        learned = list(pool.map(work, range(40)))
    assert learned == [None if number % 10 == 0 else ("ham", "spam")[number % 2] for number in range(40)]
    assert spam_filter.status()[:2] == (20, 16)


def test_a_change_that_fails_leaves_the_ledger_as_it_was():
    spam_filter = hamwise.in_memory()
    spam_filter.learn(Text("hello"), "ham")
    with pytest.raises(hamwise.StoreError, match="in memory"), changing(spam_filter.store, "") as model:
        model.sql.rows("DELETE FROM lessons")
        model.sql.rows("SELECT * FROM no_such_table")
    assert spam_filter.explain(Text("hello")).learned == "ham"


def test_it_refuses_the_address_of_another_store():
    with pytest.raises(hamwise.SettingsError, match="`store` cannot be set"):
        hamwise.in_memory(settings={"store": "postgresql:///mail"})
