"""Add sent mail to the record of correspondents, for the milter, the watcher and `train`."""

import math
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from hamwise.errors import InputError, StoreError
from hamwise.mail.outgoing import Letter, read_letter
from hamwise.scope import Scope
from hamwise.store.history import answers
from hamwise.store.history.recent import Recent
from hamwise.store.ledger import correspondents
from hamwise.store.ledger.correspondents import Correspondent
from hamwise.values import SITE, Label, Reading


class SentMail:
    """Collects the sent mail of a mailbox while the rest is being learned, and records it afterwards."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._letters: list[Letter] = []
        self._lists: set[str] = set()

    def add(self, raw: bytes) -> None:
        """Note one message that the user sent."""
        settings = self._scope.settings.correspondents
        if settings.enabled and (letter := read_letter(raw)):
            self._letters.append(letter)
            if len(self._letters) > 2 * settings.max_entries:  # only the newest can stay in the record
                self._letters.sort(key=lambda letter: letter.time or math.inf, reverse=True)
                del self._letters[settings.max_entries :]

    def noting_lists(self, lessons: Iterable[tuple[Reading, Label]]) -> Iterator[tuple[Reading, Label]]:
        """Pass lessons on, and note the mailing lists that the good mail came through."""
        for reading, label in lessons:
            if label == "ham":
                self._lists.add(reading.list_address)
            yield reading, label

    def record(self) -> int:
        """Write the record, and return how many messages counted."""
        return record_letters(self._scope, self._letters, lists=self._lists)


def record_sent(scope: Scope, messages: Iterable[bytes], *, lists: Collection[str] = ()) -> int:
    """Record messages that the filter's user sent, and return how many of them counted.

    Their headers are enough. Recording one again changes nothing. `lists` is as for `record_letters`.
    """
    return record_letters(scope, list(filter(None, map(read_letter, messages))), lists=lists)


def record_letters(
    scope: Scope, letters: list[Letter], *, lists: Collection[str] = (), sent_as: str = SITE
) -> int:
    """Record letters in one transaction, and return how many of them counted.

    `lists` are addresses that are known to be mailing lists. `sent_as` is the user to whom the answers
    will be addressed, if that is not the filter's. It is ignored if it names somebody else.
    What the site records is kept under each letter's sender, so that it can be erased with that user.
    """
    settings, user = scope.settings.correspondents, scope.user
    if not (settings.enabled and letters):
        return 0
    lists = {*lists, *_recent_lists(scope, letters, sent_as)}
    letters = [letter for letter in letters if lists.isdisjoint(letter.recipients)]
    with scope.store.writing(user) as sql:
        is_own_address = sent_as.partition("@")[0] == user  # the login `ann`, sending as ann@example.org
        if sent_as == user or (sent_as and not is_own_address and correspondents.is_user(sql, sent_as)):
            sent_as = SITE
        now = sql.now()
        entries = []
        for letter in letters:
            writer = sent_as if user else _user_of(scope, letter)
            time = max(0.0, min(letter.time or now, now))
            entries += [Correspondent(user, address, writer, time) for address in letter.recipients]
            if letter.id and letter.recipients:
                entries.append(Correspondent(user, letter.id, writer, time, " ".join(letter.recipients)))
        correspondents.put(sql, user, entries, settings.max_entries)
    return len(letters)


def answered_message(scope: Scope, letter: Letter) -> Reading | None:
    """Return the message that a letter answers, to be learned as ham, if the user's history has it.

    An answer shows that a person wanted the message, whatever the filter made of it. A message that was
    junked is left alone, as is one that is only being forwarded.
    """
    if not (letter.answers and scope.model and os.path.exists(scope.history.path)):
        return None
    with scope.history.using() as sql:
        found = [
            entry
            for entry in answers.with_message_id(sql, scope.user, letter.answers)
            if set(entry.senders.split("\n")) & set(letter.recipients)
        ]
        # Spam can copy the id and From of a good message. The original has the answer's subject, and came
        # first. If a later one looks better than that, it is not clear which was answered.
        found = [entry for entry in found if entry.subject and entry.subject in letter.subject] or found
        labels = [entry.label for entry in found]
        if not found or labels[0] == "spam" or (labels[0] != "ham" and "ham" in labels):
            return None
        return Recent(sql, scope.user).reading(found[0])


def _user_of(scope: Scope, letter: Letter) -> str:
    with suppress(InputError):
        return scope.for_user(letter.sender).user
    return SITE


def _recent_lists(scope: Scope, letters: list[Letter], sent_as: str) -> set[str]:
    """Find the mailing lists among the recipients. Whoever posts to a list has usually had mail from it.

    Anyone can write a List-Post field, so only the writer's own mail is believed.
    """
    recipients = list({address for letter in letters for address in letter.recipients})
    if recipients and os.path.exists(scope.history.path):
        with suppress(StoreError), scope.history.using() as sql:
            return answers.mailing_lists(sql, [scope.user, sent_as or scope.user], recipients)
    return set()
