"""Add sent mail to the record of correspondents, for the milter, the watcher and `train`."""

from collections.abc import Collection, Iterable

from hamwise.filter.core import Filter
from hamwise.mail.outgoing import Letter, read_letter
from hamwise.store import correspondents
from hamwise.store.correspondents import Correspondent
from hamwise.values import SITE


def record_sent(spam_filter: Filter, messages: Iterable[bytes]) -> int:
    """Record messages that the filter's user sent, and return how many of them counted.

    Their headers are enough. Recording a message again changes nothing.
    """
    return record_letters(spam_filter, list(filter(None, map(read_letter, messages))))


def record_letters(
    spam_filter: Filter, letters: list[Letter], *, lists: Collection[str] = (), sent_as: str = SITE
) -> int:
    """Record letters in one transaction, and return how many of them counted.

    `lists` are addresses that are known to be mailing lists. `sent_as` is the user to whom the answers
    will be addressed, if that is not the filter's. It is ignored if it names somebody else.
    """
    settings, user = spam_filter.settings.correspondents, spam_filter.user
    if not (settings.enabled and letters):
        return 0
    lists = {*lists}
    letters = [letter for letter in letters if lists.isdisjoint(letter.recipients)]
    with spam_filter.store.writing(user) as sql:
        if sent_as and (sent_as == user or correspondents.is_user(sql, sent_as)):
            sent_as = SITE
        now = sql.now()
        entries = (
            Correspondent(user, entry, sent_as, max(0.0, min(letter.time or now, now)))
            for letter in letters
            for entry in filter(None, (letter.id, *letter.recipients))
        )
        correspondents.put(sql, user, entries, settings.max_entries)
    return len(letters)
