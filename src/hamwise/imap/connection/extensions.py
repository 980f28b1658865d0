"""IMAPClient, with the two commands that it lacks or handles too strictly.

This is the only file that uses the private parts of IMAPClient and imaplib.
"""

import re
import select
import ssl
from contextlib import suppress
from typing import Any

from hamwise.errors import missing_extra

try:
    from imapclient import IMAPClient
    from imapclient.exceptions import LoginError as LoginError
    from imapclient.imap_utf7 import decode
    from imapclient.response_parser import parse_response
except ImportError:
    raise missing_extra("Watching an IMAP account", "imap") from None

STATUS_ITEMS = ("UIDVALIDITY", "UIDNEXT", "MESSAGES")

# The lines that tell of mail coming or going. Others, such as changed flags, are no reason to wake up.
_NEWS = re.compile(rb"\* (\d+ EXISTS|\d+ EXPUNGE|VANISHED|BYE)|[^*]", re.IGNORECASE)


class Client(IMAPClient):  # type: ignore[misc]
    def start_idle(self) -> bool:
        """Send IDLE, and return whether mail came or went before the server had accepted it.

        Microsoft may send untagged lines before its `+`, which `IMAPClient.idle` takes for an error.
        """
        self._idle_tag = self._imap._command("IDLE")
        has_news = False
        while (line := self._imap._get_response()) is not None:
            if answer := self._imap.tagged_commands[self._idle_tag]:
                raise self.Error(answer[1][0])
            has_news = has_news or bool(_NEWS.match(line))
        return has_news

    def wait_for_news(self, seconds: float) -> bool:
        """During IDLE, wait up to `seconds`, and return whether mail has come or gone.

        `IMAPClient.idle_check` misses a line that arrived in one packet with the `+`.
        """
        if self._read_news():
            return True
        return bool(select.select([self.socket()], [], [], seconds)[0]) and self._read_news()

    def _read_news(self) -> bool:
        connection, has_news = self.socket(), False
        timeout = connection.gettimeout()
        connection.settimeout(0)
        try:
            with suppress(ssl.SSLWantReadError):
                while not has_news:
                    has_news = bool(_NEWS.match(self._imap._get_line()))
        finally:
            connection.settimeout(timeout)
        return has_news

    def list_with_status(self) -> tuple[list[Any], dict[str, dict[bytes, int]]]:
        """Return what `list_folders` does, and each folder's status, for one command (RFC 5819)."""
        wanted = f"RETURN (SPECIAL-USE STATUS ({' '.join(STATUS_ITEMS)}))"
        kind, said = self._imap._simple_command("LIST", '""', '"*"', wanted)
        listed, statuses = (self._imap.untagged_responses.pop(name, []) for name in ("LIST", "STATUS"))
        self._checkok("list", kind, said)
        parsed = parse_response([line for line in statuses if line])
        return self._proc_folder_list(listed), {
            str(name) if isinstance(name, int) else decode(name): dict(
                zip(items[::2], items[1::2], strict=True)
            )
            for name, items in zip(parsed[::2], parsed[1::2], strict=True)
        }
