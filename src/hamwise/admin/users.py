"""List and remove the users of a store."""

from hamwise.admin.contributions import bring_up_to_date
from hamwise.errors import InputError
from hamwise.filter.core import Filter
from hamwise.scope import normalised
from hamwise.store.ledger import correspondents, owners
from hamwise.store.ledger.owners import Owner
from hamwise.values import SITE


def listed(spam_filter: Filter) -> list[Owner]:
    """Return the users who have a layer, a sender list, an access key or correspondents."""
    with spam_filter.store.reading() as transaction:
        return [owner for owner in owners.listed(transaction) if owner.user != SITE]


def remove(spam_filter: Filter, names: list[str]) -> list[Owner]:
    """Erase all that is kept of these users, and return what they had. One wrong name removes nobody."""
    bring_up_to_date(spam_filter)  # which finishes a removal that was cut short
    known = {owner.user: owner for owner in listed(spam_filter)}
    removed = list(dict.fromkeys(_named(spam_filter, name, known) for name in names))
    for owner in removed:
        # The history goes first, so that a removal that is cut short can be asked for again.
        spam_filter.history.erase_user(owner.user)
        with spam_filter.store.writing(owner.user) as transaction:
            owners.erase(transaction, owner.user)
    bring_up_to_date(spam_filter)
    spam_filter.store.scrub()
    return removed


def _named(spam_filter: Filter, name: str, known: dict[str, Owner]) -> Owner:
    """Find the user that a name stands for, or raise `InputError`."""
    if (spelt := normalised(name)) in known:  # even if that has since become an alias
        return known[spelt]
    user = spam_filter.for_user(name).user
    if user != spelt:
        raise InputError(f"{spelt} is an alias of {user or 'the site'}. Name the user, not an alias.")
    with spam_filter.store.reading() as transaction:
        has_sent_mail = correspondents.has_sent(transaction, user)
    if user == SITE or not (has_sent_mail or spam_filter.history.has_user(user)):
        raise InputError(f"There is no user {name!r}. `hamwise users list` shows who there is.")
    return Owner(user, 0, 0, None, 0, 0)
