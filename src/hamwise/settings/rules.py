"""Check a TOML table against a named tuple, whose annotations and defaults are the whole schema.

A library such as msgspec would do this, but importing it takes twice as long as starting Python, and
`hamwise filter` would pay that for every message.
"""

from collections.abc import Callable, Mapping
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from hamwise.errors import SettingsError

_KINDS = {
    bool: "true or false, without quotes",
    int: "a whole number, without quotes",
    float: "a number, without quotes",
    str: "text in quotes",
}
# For each setting that has been removed, the step to take in its place.
_REMOVED = {
    "caution": "Delete the line. A `spam_cutoff` that is written down now holds exactly.",
    "lists.trust_unnamed_header": 'Delete it. If it was true, add "mx.microsoft.com" to `authserv_id`.',
}


class Rule(NamedTuple):
    """A condition on a setting's value, attached to its type with `Annotated`."""

    holds: Callable[[Any], object]
    wanted: str  # finishes "KEY must be ..."


def between(low: float, high: float) -> Rule:
    return Rule(lambda value: low <= value <= high, f"from {low:,} to {high:,}")


Probability = Annotated[float, Rule(lambda value: 0 < value < 1, "above 0 and below 1")]
Count = Annotated[int, between(1, 1_000_000_000)]


def checked(value: object, kind: Any, key: str) -> Any:
    """Convert the TOML value of setting `key` to the type `kind`, or raise SettingsError.

    The error names the key but never shows the value, which may be a secret.
    """
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        value = checked(value, arguments[0], key)
        _require(arguments[1].holds(value), key, arguments[1].wanted)
        return value
    if origin is Literal:
        _require(isinstance(value, str) and value.lower() in arguments, key, "one of " + ", ".join(arguments))
        return str(value).lower()
    if origin is UnionType:  # one value, or a list of them
        return checked(value, arguments[isinstance(value, list)], key)
    if origin is tuple:
        if not isinstance(value, list):
            raise _wrong(key, "a list in [brackets]")
        return tuple(checked(item, arguments[0], f"{key}[{at}]") for at, item in enumerate(value))
    if kind in _KINDS:
        _require(type(value) is kind or (kind is float and type(value) is int), key, _KINDS[kind])
        return value
    if not isinstance(value, dict):
        raise _wrong(key, f"a table, headed [{key}]")
    if origin is Mapping:
        return {name: checked(item, arguments[1], f"{key}.{name}") for name, item in value.items()}
    return _section(value, kind, f"{key}." if key else "")


def _section(table: dict[str, object], kind: Any, prefix: str) -> Any:
    """Convert a table to the named tuple `kind`, refusing unknown keys and missing required ones."""
    for name in table:
        if step := _REMOVED.get(prefix + name):
            raise SettingsError(f"`{prefix}{name}` is no longer a setting. {step}")
        if name not in kind._fields:
            raise SettingsError(f"`{prefix}{name}` is not a setting. {_advice(name, kind._fields, prefix)}")
    for name in kind._fields:
        _require(name in table or name in kind._field_defaults, prefix + name, "given")
    return kind(**{name: checked(table[name], kind.__annotations__[name], prefix + name) for name in table})


def _advice(name: str, known: tuple[str, ...], prefix: str) -> str:
    """Suggest what was meant by an unknown key."""
    from difflib import get_close_matches

    if close := get_close_matches(name.lower(), known, n=1, cutoff=0.8):
        return f"Did you mean `{close[0]}`?"
    # A line added at the end of the file falls under the last heading.
    misplaced = " General settings go above the first [heading]." if prefix else ""
    return f"Known here: {', '.join(known)}.{misplaced}"


def _require(holds: object, key: str, wanted: str) -> None:
    if not holds:
        raise _wrong(key, wanted)


def _wrong(key: str, wanted: str) -> SettingsError:
    return SettingsError(f"`{key}` must be {wanted}.")
