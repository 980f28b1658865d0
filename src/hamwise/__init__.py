"""A Bayesian spam filter that learns from your mail, shows its arithmetic and can undo any lesson.

with hamwise.open(home) as spam_filter:
    spam_filter.learn(raw_bytes, "spam")
    print(spam_filter.classify(raw_bytes).label)
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from hamwise.engines.chain import posterior
from hamwise.errors import HamwiseError, InputError, SettingsError, StoreError
from hamwise.text import Text
from hamwise.values import Batch, Change, Clue, Explanation, Status, Verdict

if TYPE_CHECKING:
    from hamwise.filter import Filter
else:

    def __getattr__(name):
        """Import `Filter` when it is first used, so that a command can set up its process before that."""
        if name != "Filter":
            raise AttributeError(f"module 'hamwise' has no attribute {name!r}")
        from hamwise.filter import Filter

        return Filter


__version__ = "3.0.0"
__all__ = [
    "Batch",
    "Change",
    "Clue",
    "Explanation",
    "Filter",
    "HamwiseError",
    "InputError",
    "SettingsError",
    "Status",
    "StoreError",
    "Text",
    "Verdict",
    "in_memory",
    "open",
    "posterior",
]


def open(
    home: "str | os.PathLike[str] | None" = None,
    user: str | None = None,
    *,
    settings: Mapping[str, object] | None = None,
) -> "Filter":
    """Return the filter that is kept in a folder. Use it in a `with` block, or close it.

    Args:
        home: The folder of the store and settings. By default `HAMWISE_HOME`, or the platform's data folder.
        user: The user whose layer over the site's model is taught and consulted.
        settings: Settings that replace those of the home's `hamwise.toml`, for this filter only. They have
            the same names and checks, with a dict for each table.

    Example:
        >>> import hamwise, tempfile
        >>> with tempfile.TemporaryDirectory() as home, hamwise.open(home) as spam_filter:
        ...     spam_filter.learn(b"Subject: Lunch\\n\\nAt one?", "ham").learned
        1
    """
    from hamwise.filter import Filter

    return Filter(home, user, settings=settings)


def in_memory(user: str | None = None, *, settings: Mapping[str, object] | None = None) -> "Filter":
    """Return a new filter that lives in memory and touches no file. Pickle it to keep it.

    Args:
        user: As for `open`.
        settings: As for `open`. The others have their defaults, as no settings file is read.

    Example:
        >>> import hamwise
        >>> spam_filter = hamwise.in_memory(settings={"engine": "spamstamp", "spamstamp": {"words": 20}})
        >>> spam_filter.status().engine
        'spamstamp'
    """
    from hamwise.filter.memory import MemoryFilter

    return MemoryFilter(user, {} if settings is None else settings)
