"""Settings that a program gives as arguments."""

import tomllib

import pytest

import hamwise


def test_they_replace_only_the_same_settings_of_the_file_and_are_not_saved(tmp_path):
    (tmp_path / "hamwise.toml").write_text("prior = 0.3\n[spamstamp]\nwords = 7\nbias = 3")
    given = {"engine": "Spamstamp", "spamstamp": {"words": 9}}
    settings = hamwise.open(tmp_path, settings=given).settings
    assert (settings.engine, settings.prior, settings.spamstamp[:2]) == ("spamstamp", 0.3, (9, 3))
    assert hamwise.open(tmp_path).settings.engine == "tuned"


def test_they_decide_the_verdict(home):
    usual, wary = (hamwise.open(home, settings={"prior": prior}).classify("hello") for prior in (0.5, 0.1))
    assert wary.log_odds < usual.log_odds
    assert hamwise.in_memory(settings={"engine": "bernoulli"}).classify("hello").engine == "bernoulli"


@pytest.mark.parametrize(
    "line",
    ["prior = 2", 'prior = "0.5"', "priors = 0.5", "ham_cutoff = 0.999", "users = 1", "users.layers = 1"],
)
def test_a_wrong_one_gets_the_error_that_it_gets_in_the_file(tmp_path, line):
    with pytest.raises(hamwise.SettingsError) as in_memory:
        hamwise.in_memory(settings=tomllib.loads(line))
    with pytest.raises(hamwise.SettingsError) as on_disk:
        hamwise.open(tmp_path, settings=tomllib.loads(line))
    (tmp_path / "hamwise.toml").write_text(line)
    with pytest.raises(hamwise.SettingsError) as in_file:
        hamwise.open(tmp_path)
    assert str(in_file.value) == f"{tmp_path / 'hamwise.toml'}: {on_disk.value}"
    assert str(in_memory.value) == str(on_disk.value)


def test_they_are_checked_together_with_those_of_the_file(tmp_path):
    (tmp_path / "hamwise.toml").write_text("spam_cutoff = 0.6")
    with pytest.raises(hamwise.SettingsError, match="must not be above"):
        hamwise.open(tmp_path, settings={"ham_cutoff": 0.7})


def test_a_tuple_counts_as_a_list():
    assert hamwise.in_memory(settings={"http": {"hosts": ("a.example",)}}).settings.http.hosts == (
        "a.example",
    )


@pytest.mark.parametrize("wrong", ["prior = 0.3", [("prior", 0.3)], {1: 2}, {"prior": None}])
def test_anything_but_a_table_of_settings_is_a_settings_error(tmp_path, wrong):
    with pytest.raises(hamwise.SettingsError):
        hamwise.in_memory(settings=wrong)
    with pytest.raises(hamwise.SettingsError):
        hamwise.open(tmp_path, settings=wrong)
