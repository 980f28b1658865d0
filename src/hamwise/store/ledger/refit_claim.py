"""The lease by which refits of one model, in any process or on any host, keep out of each other's way.

A refit first computes, and then writes its weights to the spare slot. Several may compute at once, but
only the holder of the claim writes. A refit shows that it is alive by renewing the time of the claim.

    state       `claim`      `claimed_at`   another refit may
    idle        any          old, or 0      start, and take the claim
    computing   ""           recent         take the claim; it need not start for the same changes
    writing     its holder   recent         wait

A refit that is killed stops renewing, so its claim lapses. All times are the database's.
"""

import os

from hamwise.store.databases.interface import Transaction

LAPSE_SECONDS = 3.0  # three renewals. A live refit that loses its claim only has to write again


class RefitClaim:
    """One refit's side of the lease. Call the methods that write under the model's lock."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._key = os.urandom(8).hex()

    def is_busy(self, sql: Transaction) -> bool:
        """Say whether any refit of the model is alive."""
        return self._state(sql)[1]

    def is_held(self, sql: Transaction) -> bool:
        """Say whether nobody else has taken the claim since this refit last did."""
        return self._state(sql)[0] == self._key

    def announce(self, sql: Transaction) -> None:
        """Show that this refit is computing, unless another is writing."""
        holder, alive = self._state(sql)
        if not (holder and alive):
            self._set(sql, "", sql.now())

    def take(self, sql: Transaction) -> bool:
        """Take or renew the right to write. Returns False if a live refit has it."""
        holder, alive = self._state(sql)
        if alive and holder not in ("", self._key):
            return False
        self._set(sql, self._key, sql.now())
        return True

    def release(self, sql: Transaction) -> None:
        """Go back to idle, unless another refit is writing."""
        if self._state(sql)[0] in ("", self._key):
            self._set(sql, "", 0.0)

    def _state(self, sql: Transaction) -> tuple[str, bool]:
        rows = sql.rows("SELECT claim, claimed_at FROM models WHERE name = ?", self._name)
        holder, renewed = rows[0] if rows else ("", 0.0)
        return holder, abs(sql.now() - renewed) <= LAPSE_SECONDS

    def _set(self, sql: Transaction, holder: str, renewed: float) -> None:
        sql.rows("UPDATE models SET claim = ?, claimed_at = ? WHERE name = ?", holder, renewed, self._name)
