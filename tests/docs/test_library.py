import doctest
import inspect
import random
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support.mail import SAMPLE

import hamwise
from hamwise.sklearn import SpamClassifier

PAGE = Path(__file__).parents[2] / "docs" / "library.md"


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """Run the page's examples, and return their results and the names that they define."""
    monkeypatch.chdir(shutil.copytree(SAMPLE, tmp_path / "sample"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    page = doctest.DocTestParser().get_doctest(PAGE.read_text("utf-8"), {}, PAGE.name, str(PAGE), 0)
    results = doctest.DocTestRunner().run(page, clear_globs=False)
    with page.globs["forms"]:
        yield results, page.globs


def test_the_examples_give_what_they_show(examples):
    results, _ = examples
    assert results.attempted and not results.failed


def test_the_web_form_example_sorts_posts_once_it_has_been_taught(examples):
    _, names = examples
    words = {
        "spam": "buy cheap backlinks casino bonus crypto profit pills discount traffic ranking loans",
        "ham": "thanks for the recipe we baked it yesterday and my children loved this bread",
    }
    chance = random.Random(1)

    def post(label):
        return {
            "name": chance.choice(["Ann", "Bo", "Cy"]),
            "message": " ".join(chance.sample(words[label].split(), 7)),
        }

    for label in ["spam", "ham"] * 60:
        names["forms"].learn(names["text_of"](post(label)), label)
    assert [names["route"](post(label)) for label in words] == ["junk", "publish"]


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
