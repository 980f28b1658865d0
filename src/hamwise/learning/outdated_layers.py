"""Find the users' layers that were fitted when the site knew much less than it does now.

A layer rehearses the site's lessons, and that alone keeps a user who reports only spam from junking all
mail. So a layer that was taught before the site has to be fitted again once the site has been taught.
"""

from hamwise.engines.calibration import MIN_LESSONS
from hamwise.store import Database, Model, changing, is_locked
from hamwise.store.ledger import model_row
from hamwise.values import SITE

# A layer is outdated when the site had fewer than _AMPLE lessons of a class, and now has twice as many and at
# least _LEAST. A small layer borrows only 100 of each class, and a first verdict needs ten.
_AMPLE, _LEAST = 100, MIN_LESSONS // 2


def is_one_sided(layer: Model, site: Model) -> bool:
    """Say whether a layer's weights have seen too little ham to judge by, and are due to be fitted again."""
    seen = layer.row.site_ham
    return layer.ham_lessons + seen < MIN_LESSONS and site.ham_lessons >= max(2 * seen, _LEAST)


def require_refits(store: Database) -> list[str]:
    """Make the outdated layers' refits due, and return their names. Any that is locked is left for later."""
    with store.reading() as transaction:
        site = Model(transaction, SITE)
        if site.needs_refit:  # a layer is calibrated on the site's weights, so those come first
            return []
        counts = site.spam_lessons, site.ham_lessons
        limits = [min(now // 2, _AMPLE - 1) if now >= _LEAST else -1 for now in counts]
        names = model_row.layers_fitted_to_at_most(transaction, *limits)
    names = [name for name in names if not is_locked(store, name)]
    for name in names:
        with changing(store, name) as layer:
            if not layer.needs_refit:
                layer.require_refit()
    return names
