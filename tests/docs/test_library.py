import doctest
import inspect
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support.mail import SAMPLE

import hamwise
from hamwise.sklearn import SpamClassifier

PAGE = Path(__file__).parents[2] / "docs" / "library.md"


def test_the_examples_give_what_they_show(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLE, tmp_path / "sample"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    results = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


def test_every_public_name_and_field_is_described():
    text = PAGE.read_text("utf-8")
    for name in hamwise.__all__:
        assert f"`{name}" in text
        for field in getattr(getattr(hamwise, name), "_fields", ()):
            assert re.search(rf"(?m)^\| `{name}` \|.*`{field}`", text), (name, field)


@pytest.mark.parametrize(
    ("section", "owner"), [("Reference", hamwise.Filter), ("scikit-learn", SpamClassifier)]
)
def test_the_methods_are_shown_with_their_real_parameters(section, owner):
    text = PAGE.read_text("utf-8").partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    table = "".join(re.findall(r"(?m)^\| `\w+\(.*", text))
    shown = re.findall(r"`(\w+)\((.*?)\)`", table)
    assert shown
    for name, parameters in shown:
        _, *real = inspect.signature(getattr(owner, name)).parameters.values()
        plain = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in real])
        assert f"({parameters})" == str(plain).replace("'", '"')
