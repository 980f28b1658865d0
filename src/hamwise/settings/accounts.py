"""The `[accounts.NAME]` sections: the IMAP accounts that `hamwise watch` looks after."""

from typing import Annotated, NamedTuple

from hamwise.settings.lists import ServerNames
from hamwise.settings.rules import Rule, between

_LINE = Rule(str.isprintable, "one line of text")
_HOST = Rule(
    lambda host: host and all(char.isalnum() or char in ".-_:" for char in host) and host.count(":") != 1,
    "a host's name or address, such as imap.example.org, without imaps:// or a port",
)
_AUTHORITY = Rule(
    lambda url: url.startswith("https://") and url.isprintable() and url.strip("/").count("/") == 3,
    "an address such as https://login.microsoftonline.com/example.org",
)


class Account(NamedTuple):
    host: Annotated[str, _HOST]
    username: Annotated[str, Rule(lambda name: name and name.isprintable(), "a login name")]
    port: Annotated[int, between(1, 65_535)] = 993
    password_command: Annotated[str, Rule(lambda command: "\0" not in command, "a shell command")] = ""
    password_env: Annotated[str, _LINE] = ""
    oauth2: bool = False
    ca_file: Annotated[str, _LINE] = ""
    junk_folder: Annotated[str, _LINE] = ""
    unsure_folder: Annotated[str, _LINE] = ""
    trash_folder: Annotated[str, _LINE] = ""
    # The default keeps a server without IDLE under 5,000 commands a day. The most is ten minutes, as
    # routers forget a connection that is silent for much longer.
    poll_seconds: Annotated[float, between(0.1, 600)] = 30
    authserv_id: ServerNames = ""  # replaces `[lists]` for this account's mail
    password_file: Annotated[str, _LINE] = ""
    password_keyring: bool = False
    ignore_folders: tuple[Annotated[str, _LINE], ...] = ()
    digest: bool = False
    client_id: Annotated[str, _LINE] = ""  # of the application that signs in to Microsoft
    authority: Annotated[str, _AUTHORITY] = "https://login.microsoftonline.com/common"

    @property
    def uses_tokens(self) -> bool:
        return self.oauth2 or bool(self.client_id)
