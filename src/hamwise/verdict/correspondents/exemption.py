"""Decide whether a message is an answer to the user's own mail, or comes from someone the user wrote to."""

from hamwise.mail.addresses import address_of
from hamwise.mail.domains import domain_of
from hamwise.settings import Settings
from hamwise.store import Model, Transaction
from hamwise.store.ledger import correspondents
from hamwise.values import SITE, Reading, Verdict

REASON = "correspondent"

_DECIDED = "That made it ham; the figures are the model's alone. To stop this, block the sender."


def exempt_correspondent(
    sql: Transaction, user: str, reading: Reading, verdict: Verdict, settings: Settings
) -> tuple[Verdict, tuple[str, ...]]:
    """Return the verdict, which becomes ham for a correspondent's mail, and any sentence that explains it.

    It usually takes one query, and none for a message that is ham already or that a sender list has decided.
    """
    if verdict.label == "ham" or verdict.reason == "block" or not settings.correspondents.enabled:
        return verdict, ()
    entries = [*reading.references, *filter(None, map(address_of, reading.senders[:1]))]
    known = correspondents.known(sql, user, entries) if entries else set()
    if not known:
        return verdict, ()
    ledger = Model(sql, user if settings.users.layers else SITE).lessons
    if ledger.labels([reading.id], "stated").get(reading.id) == "spam":  # a person has junked this very one
        return verdict, ()
    as_ham = verdict._replace(label="ham", reason=REASON)
    writer = "was sent from here" if user == SITE else "you sent"
    if not known.isdisjoint(reading.references):
        return as_ham, (f"It answers a message that {writer}. {_DECIDED}",)

    from hamwise.verdict.sender_lists.auth_results import sole_sender, why_not_vouched

    [sender] = known
    written = f"Mail was sent from here to {sender}" if user == SITE else f"You have written to {sender}"
    if sole_sender(reading) != sender:
        why_not = "the message does not have one From field with one well-formed address"
    elif not (why_not := why_not_vouched(reading, domain_of(sender), settings.lists)):
        return as_ham, (f"{written}, and the server vouches for this sender. {_DECIDED}",)
    return verdict, (f"{written}, but that did not decide: {why_not}.",)
