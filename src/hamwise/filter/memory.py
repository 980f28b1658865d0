"""A filter whose ledger lives in memory."""

import os
from collections.abc import Mapping
from typing import Any, Self

from hamwise.errors import SettingsError
from hamwise.filter.core import Filter
from hamwise.settings import settings_from
from hamwise.store import Database
from hamwise.store.databases.memory import MemorySQLite
from hamwise.store.ledger.schema import LEDGER


class MemoryFilter(Filter):
    """What `hamwise.in_memory` returns. A pickle or a deep copy of it holds its settings and whole ledger."""

    def __init__(self, user: str | None, settings: Mapping[str, object], image: bytes | None = None) -> None:
        checked = settings_from(settings)
        if checked.store:
            raise SettingsError("`store` cannot be set for a filter in memory. Use `hamwise.open` instead.")
        self._given_settings = dict(settings)
        self._database = MemorySQLite(LEDGER, image)
        # The null device is a home in which no file can be found or made, so there is no history either.
        super().__init__(os.devnull, user, settings=checked)

    def _open_store(self) -> Database:
        return self._database

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryFilter, (self.user or None, self._given_settings, self._database.image())

    def __copy__(self) -> Self:
        """Return a view of the same ledger, as `for_user` needs. `__reduce__` would give it its own."""
        view = object.__new__(type(self))
        view.__dict__.update(self.__dict__)
        return view
