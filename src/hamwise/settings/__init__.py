"""Where hamwise keeps its things, and what the user has set."""

from hamwise.settings.home import (
    SETTINGS_FILE,
    find_home,
    load_settings,
    make_home,
    parse_settings,
    settings_from,
)
from hamwise.settings.schema import Bernoulli, Settings, Spamstamp

__all__ = [
    "SETTINGS_FILE",
    "Bernoulli",
    "Settings",
    "Spamstamp",
    "find_home",
    "load_settings",
    "make_home",
    "parse_settings",
    "settings_from",
]
