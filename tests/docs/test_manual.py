import re
import shlex
from pathlib import Path

import pytest
from support.commands import call
from support.mail import SAMPLE, records

from hamwise.cli.parser import build_parser

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)


def anchors(text):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)
    }


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(PAGES[target])


def test_the_commands_that_are_shown_can_be_parsed():
    blocks = "".join(block for text in PAGES.values() for block in re.findall(r"(?s)```sh\n(.*?)```", text))
    lines = re.findall(r"(?m)^hamwise ([^|<>&\\\n]*)", blocks)
    assert lines
    for line in lines:
        build_parser().parse_args(shlex.split(line, comments=True))


def test_every_setting_is_described():
    manual = "".join(PAGES.values())
    names = re.findall(r"(?m)^setting (\S+?)(?:\.NAME)?:", (ROOT / "tests/surface.txt").read_text("utf-8"))
    assert names
    assert [name for name in names if f"{name.rpartition('.')[2]}`" not in manual] == []


def test_the_json_keys_of_tune_log_and_train_are_described(home):
    rows = PAGES[ROOT / "docs/own-mailbox.md"].splitlines()
    for command, *arguments in (["train", "--spam", SAMPLE / "new.mbox"], ["log"], ["tune"]):
        [row] = [row for row in rows if row.startswith(f"| `{command}` |")]
        keys = records(call(home, command, *arguments, "--json"))[0]
        assert [key for key in keys if f"`{key.removesuffix('_interval')}`" not in row] == []
