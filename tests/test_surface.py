"""What programs may rely on. `python tests/test_surface.py` prints it as `surface.txt` lists it."""

import argparse
import inspect
import types
import typing
from collections.abc import Mapping
from pathlib import Path

import hamwise
from hamwise.cli.parser import build_parser
from hamwise.serve.web.app import ROUTES
from hamwise.settings import Settings
from hamwise.sklearn import SpamClassifier

PINNED = Path(__file__).with_name("surface.txt")
INTERNAL_METHODS = {"grounds", "refit_in_background"}


def parameters(name, function):
    """A line for each, so that adding an optional one changes no line."""
    found = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    yield f"api {name}() needs {[each.name for each in found if each.default is each.empty]}"
    for at, each in enumerate(found):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else at
        yield f"api {name}() {place} {each.replace(annotation=each.empty)}"


def api():
    for name in hamwise.__all__:
        value = getattr(hamwise, name)
        if inspect.isfunction(value):
            yield from parameters(name, value)
        elif issubclass(value, Exception):
            yield from (f"api {name} extends {base.__name__}" for base in value.__bases__)
            yield f"api {name}.code {value.code}"
        elif issubclass(value, tuple):
            yield from (f"api {name}[{at}] {field}" for at, field in enumerate(value._fields))
        else:
            yield from parameters(name, value)
            for method, function in inspect.getmembers(value, inspect.isfunction):
                if not method.startswith("_") and method not in INTERNAL_METHODS:
                    yield from parameters(f"{name}.{method}", function)


def estimator():
    yield from parameters("sklearn.SpamClassifier", SpamClassifier)
    for method in ("fit", "partial_fit", "predict", "predict_proba", "decision_function", "explain"):
        yield from parameters(f"sklearn.SpamClassifier.{method}", getattr(SpamClassifier, method))


def commands(parser):
    yield f"command {parser.prog}"
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for child in action.choices.values():
                yield from commands(child)
        elif action.dest != "help":
            for name in action.option_strings or [action.metavar or action.dest]:
                takes = 1 if action.nargs is None else action.nargs
                required = bool(action.option_strings) and action.required
                yield f"command {parser.prog} {name} takes {takes}" + ", required" * required
                yield from (f"command {parser.prog} {name} {choice}" for choice in action.choices or ())


def settings(section, prefix=""):
    for name, kind in typing.get_type_hints(section).items():
        if typing.get_origin(kind) is Mapping:
            name, kind = f"{name}.NAME", typing.get_args(kind)[1]
        if hasattr(kind, "_fields"):
            yield from settings(kind, f"{prefix}{name}.")
        else:
            kinds = typing.get_args(kind) if isinstance(kind, types.UnionType) else [kind]
            yield from (f"setting {prefix}{name}: {each.__name__}" for each in kinds)


def surface():
    routes = (f"route {method} {route.path}" for route in ROUTES for method in route.methods - {"HEAD"})
    return {*api(), *estimator(), *commands(build_parser(whole=True)), *settings(Settings), *routes}


def test_the_public_surface_is_the_one_that_is_pinned():
    pinned, found = set(PINNED.read_text(encoding="utf-8").splitlines()), surface()
    assert not pinned - found, (
        "A program that follows the last release's manual must keep working. If users gain by this break,"
        f" or the manual never named it, take it out of {PINNED.name}. A break needs a step in the changelog."
    )
    assert not found - pinned, f"If programs may rely on these, add them to {PINNED.name}."


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
