"""Change and show the sender lists of a filter's user, or of the site."""

import re
import time
from collections.abc import Iterable

from hamwise.errors import InputError
from hamwise.mail.addresses import address_of, addresses
from hamwise.mail.addresses import shown as shown
from hamwise.mail.domains import domain_of, is_public_suffix
from hamwise.scope import Scope
from hamwise.settings import Settings
from hamwise.store.ledger import senders
from hamwise.values import LIST_KINDS, Listed, ListKind
from hamwise.world.domains import is_free_mail

MAX_ENTRIES = 100_000  # on both lists of one user; a large address book has a few thousand


def add(scope: Scope, kind: ListKind, entries: Iterable[str], *, unverified: bool = False) -> list[Listed]:
    """Put entries on a list, all or none, and return them as stored. One that was on the other list moves."""
    if unverified and kind != "allow":
        raise InputError("Only an allowed sender can be unverified.")
    added = [Listed(scope.user, entry, kind, unverified, time.time()) for entry in _spelt(kind, entries)]
    for listed in added:
        if kind == "allow" and is_shared(listed.entry):
            raise InputError(
                f"Anyone can get an address under {shown(listed.entry)}. "
                "Allow the sender's own address instead."
            )
    with scope.store.writing(scope.user) as transaction:
        senders.put(transaction, added)
        check_size(senders.size(transaction, scope.user))
    return added


def remove(scope: Scope, kind: ListKind, entries: Iterable[str]) -> list[Listed]:
    """Take entries off a list, and return those that were on it."""
    spelt, user = _spelt(kind, entries), scope.user
    with scope.store.writing(user) as transaction:
        found = senders.matching(transaction, user, spelt)
        removed = sorted(listed for listed in found if (listed.user, listed.kind) == (user, kind))
        senders.delete(transaction, removed)
    return removed


def entries(scope: Scope, kind: ListKind) -> list[Listed]:
    """Return a list in alphabetical order. A user's does not include the site's."""
    with scope.store.reading() as transaction:
        return [listed for listed in senders.owned(transaction, scope.user) if listed.kind == kind]


def warnings(scope: Scope, added: Iterable[Listed]) -> list[str]:
    """Return a sentence for each way in which these entries may not do what their owner expects."""
    found = []
    for listed in added:
        if listed.kind == "block" and is_shared(listed.entry):
            found.append(
                f"Anyone can get an address under {shown(listed.entry)}, and all their mail will now be spam."
            )
        elif listed.kind == "allow" and not (listed.unverified or has_server(scope.settings)):
            found.append(
                "This has no effect yet: no server is set to vouch for senders, and anyone can forge a From. "
                "Set `authserv_id` under [lists] in hamwise.toml, or add the entry as unverified."
            )
    return list(dict.fromkeys(found))


def has_server(settings: Settings) -> bool:
    """Whether a server is set to vouch for senders, for the site or for any IMAP account."""
    return settings.lists.has_server or any(account.authserv_id for account in settings.accounts.values())


def split(text: str) -> list[str]:
    """Split what was typed or pasted into entries, at commas, semicolons, line ends and spaces.

    An address with its name, such as `"Lee, Kim" <kim@corp.example>`, stays one entry.
    """
    found: list[str] = []
    name = ""  # Outlook copies `Lee, Kim <kim@corp.example>` without quotes
    for piece in re.findall(r'(?>"[^"\n]*+"|[^,;\n>])++>?', text):
        if "<" in piece or "(" in piece:
            found.append(name + piece)
        elif "@" in piece or "." in piece:
            found += name.split() + piece.split()
        else:
            name += piece + " "
            continue
        name = ""
    return [entry.strip() for entry in found + name.split()]


def check_size(entries: int) -> None:
    """Raise `InputError` if one user's lists may not hold this many entries."""
    if entries > MAX_ENTRIES:
        raise InputError(f"The lists hold at most {MAX_ENTRIES:,} entries. Remove some, or list domains.")


def entry_of(text: str) -> str:
    """Return an address or a domain as the lists store it, or "" if the text is neither."""
    text = text.strip().rstrip(",;")
    if text.endswith((">", ")")):  # as copied from a mail program: Ann <ann@example.org>
        named = addresses(text.encode(errors="replace"))
        text = named[0].address if len(named) == 1 else ""
    text = text.removeprefix("mailto:").removeprefix("*@").removeprefix("@")
    text = text.removeprefix("*.").removeprefix(".")
    if "@" in text:
        return "" if "*" in text else address_of(text)
    return domain if "." in (domain := domain_of(text)) else ""


def is_shared(entry: str) -> bool:
    """Whether it is a domain under which anyone can get an address."""
    return "@" not in entry and (is_free_mail(entry) or is_public_suffix(entry))


def _spelt(kind: ListKind, entries: Iterable[str]) -> list[str]:
    """Return the entries as the lists store them, each once. Raise `InputError` for a bad one."""
    if kind not in LIST_KINDS:
        raise InputError(f'The list is "allow" or "block", not {kind!r}.')
    spelt = {text: entry_of(text) for text in entries}
    for text, entry in spelt.items():
        if not entry and text.startswith((".", "*.")):
            raise InputError(f"{text[:80]!r} is not a domain (example.org). Top-level ones cannot be listed.")
        if not entry:
            raise InputError(
                f"{text[:80]!r} is neither an address (ann@example.org) nor a domain (example.org)."
            )
    return list(dict.fromkeys(spelt.values()))
