"""Count what a user has taught of a message's sender, for the explanation."""

from hamwise.scope import Scope
from hamwise.store import Model, Transaction
from hamwise.tokens import sender_token
from hamwise.values import SITE, Reading


def own_lessons_from(scope: Scope, sql: Transaction, reading: Reading) -> tuple[int, int]:
    """Count the spam and ham lessons from this address. A ledger with other people's mail gives none."""
    token = sender_token(reading.groups)
    if not token or (scope.model == SITE and (scope.user or scope.settings.users.share_reports)):
        return 0, 0
    tokens = Model(sql, scope.model).tokens
    tokens.load([token])
    return tokens.spam[token], tokens.ham[token]
