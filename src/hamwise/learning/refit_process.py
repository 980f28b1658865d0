"""The process that refits a model after the command that changed it has returned: `-m THIS HOME NAME`."""

import sys
from contextlib import closing

from hamwise.learning.outdated_layers import require_refits
from hamwise.learning.refitting import refit
from hamwise.settings import load_settings
from hamwise.store import open_store


def main(home: str, name: str) -> None:
    """Refit until the weights are up to date, so that one process does the work for any number of calls."""
    settings = load_settings(home)
    with closing(open_store(home, settings.store)) as store:
        while refit(store, name, settings, lambda: None):
            pass
        for layer in require_refits(store):
            refit(store, layer, settings, lambda: None)


if __name__ == "__main__":
    main(*sys.argv[1:])
