"""Cut a long list into pieces that one query or one command can carry."""

from collections.abc import Iterator
from typing import TypeVar

Item = TypeVar("Item")


def in_slices(items: list[Item], size: int) -> Iterator[list[Item]]:
    """Cut a list into slices of up to `size` items. `itertools.batched` needs Python 3.12."""
    return (items[start : start + size] for start in range(0, len(items), size))
