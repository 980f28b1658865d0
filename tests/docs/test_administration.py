import re
import shlex
from pathlib import Path

from support.commands import call
from support.mail import message, records, train
from support.stores import configure

import hamwise
from hamwise.settings import parse_settings

DOCS = Path(__file__).parents[2] / "docs"
TEXT = (DOCS / "administration.md").read_text("utf-8")


def blocks(language, text=TEXT):
    found = re.findall(rf"(?s)```{language}\n(.*?)```", text)
    assert found
    return found


def test_the_commands_work_in_the_order_shown(any_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("message.eml").write_bytes(message("Our spring newsletter"))
    configure(train(any_home), next(block for block in blocks("toml") if "[lists]" in block))
    for line in re.findall(r"(?m)^hamwise (.*)", "".join(blocks("sh"))):
        result = call(any_home, *shlex.split(line, comments=True))
        assert result.returncode == 0, (line, result.stdout, result.stderr)


def test_the_settings_are_valid():
    assert all(parse_settings(block) != parse_settings("") for block in blocks("toml"))


def test_the_header_shown_vouches_for_the_sender_shown(home):
    [header] = re.findall(r"(?m)^Authentication-Results:.*\n", TEXT)
    configure(home, next(block for block in blocks("toml") if "[lists]" in block))
    call(home, "allow", "add", "bob@example.net")
    with hamwise.open(home) as spam_filter:
        verdicts = [
            spam_filter.classify(message("Hi", sender="bob@example.net", headers=h)) for h in (header, "")
        ]
    assert [verdict.reason for verdict in verdicts] == ["allow", "model"]


def test_the_export_shown_can_be_imported(tmp_path):
    (tmp_path / "export").write_text(*blocks("json", (DOCS / "storage.md").read_text("utf-8")))
    done = records(call(tmp_path / "home", "import", tmp_path / "export", "--json"))
    assert [(line["user"], line["learned"], line["entries"]) for line in done] == [("", 1, 0), ("ann", 0, 1)]
