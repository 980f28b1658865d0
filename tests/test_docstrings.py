"""Every public name explains itself to `help()`."""

import doctest
import inspect
import re

import pytest

import hamwise
from hamwise.sklearn import SpamClassifier

PUBLIC = {name: getattr(hamwise, name) for name in hamwise.__all__} | {"SpamClassifier": SpamClassifier}
METHODS = {
    f"{name}.{method}": function
    for name, value in PUBLIC.items()
    if inspect.isclass(value)
    for method, function in vars(value).items()
    if inspect.isfunction(function)
    and not method.startswith("_")
    and function.__module__.startswith("hamwise")
}


@pytest.mark.parametrize("name", PUBLIC | METHODS)
def test_a_docstring_describes_exactly_the_parameters_or_fields(name):
    value = (PUBLIC | METHODS)[name]
    text = inspect.cleandoc(value.__doc__ or "")
    assert text.partition("\n")[0].endswith("."), "It should open with a sentence of its own."
    if inspect.isclass(value) and issubclass(value, Exception):
        return
    heading = "Attributes" if hasattr(value, "_fields") else "Args"
    section = text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    parameters = [parameter for parameter in inspect.signature(value).parameters if parameter != "self"]
    assert re.findall(r"(?m)^    (\w+): \S", section) == parameters


@pytest.mark.parametrize("name", ["open", "in_memory", "posterior", "Text", "SpamClassifier"])
def test_the_ways_in_have_an_example(name):
    assert ">>>" in PUBLIC[name].__doc__


@pytest.mark.parametrize(
    "name", [name for name, value in (PUBLIC | METHODS).items() if ">>>" in (value.__doc__ or "")]
)
def test_an_example_gives_what_it_shows(name):
    example = doctest.DocTestParser().get_doctest((PUBLIC | METHODS)[name].__doc__, {}, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0
