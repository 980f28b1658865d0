import pytest
from support import mail
from support.commands import call, complaint
from support.stores import configure


def test_tune_shows_three_levels_and_marks_the_one_in_force(home):
    lines = call(home, "tune").stdout.decode().splitlines()
    assert [line[:10].strip() for line in lines[1:4]] == ["cautious", "* balanced", "bold"]
    assert all("1 in " in line and "% to " in line for line in lines[1:4])


def test_tune_sets_the_level_for_the_site_or_one_user(home):
    def in_force(*flags):
        return [row["level"] for row in mail.records(call(home, "tune", "--json", *flags)) if row["in_force"]]

    assert in_force("Cautious") == ["cautious"]
    assert in_force("bold", "--user", "ann") == ["bold"]
    assert (in_force(), in_force("--user", "bob")) == (["cautious"], ["cautious"])
    assert mail.records(call(home, "status", "--json", "--user", "ann"))[0]["level"] == "bold"
    assert in_force("default", "--user", "ann") == ["cautious"]


def test_tune_says_why_it_has_nothing_to_show_or_set(home, tmp_path):
    assert "too few lessons" in complaint(call(tmp_path / "new", "tune"))
    configure(home, "spam_cutoff = 0.9")
    assert "* fixed" in call(home, "tune").stdout.decode()
    assert "remove `spam_cutoff`" in complaint(call(home, "tune", "bold"))


def test_status_says_what_to_expect_and_what_would_help(home, tmp_path):
    assert "of spam to be junked" in (said := call(home, "status").stdout.decode())
    assert "more good mail would help most" in said
    assert "too few lessons for a forecast" in call(tmp_path / "new", "status").stdout.decode()
    configure(home, 'engine = "bernoulli"')
    assert "bernoulli engine makes no forecast" in call(home, "status").stdout.decode()


@pytest.fixture
def maildir(tmp_path):
    """The sample mail, with one spam in the inbox."""
    folders = {"cur": [*mail.sample("ham"), mail.clear_spam()], ".Junk/cur": mail.sample("spam")}
    for folder, messages in folders.items():
        (tmp_path / "Maildir" / folder).mkdir(parents=True)
        for number, raw in enumerate(messages):
            (tmp_path / "Maildir" / folder / f"{number}.host:2,S").write_bytes(raw)
    return tmp_path / "Maildir"


def test_train_names_a_wrong_label_and_suspects_settles_it(maildir, tmp_path):
    home = tmp_path / "home"
    assert "cur/40.host:2,S" in call(home, "train", maildir).stderr.decode()
    line = call(home, "suspects").stdout.decode().splitlines()[0]
    assert "filed as ham, looks like spam  alerts@harborlock.example.com" in line
    assert "not the id of one suspect" in complaint(call(home, "suspects", "--spam", "ab"))
    assert "both spam and ham" in complaint(call(home, "suspects", "--spam", line[:8], "--ham", line[:8]))
    assert "1 relabelled" in call(home, "suspects", "--spam", line[:8].upper()).stdout.decode()
    assert line[:8] not in call(home, "suspects").stdout.decode()
