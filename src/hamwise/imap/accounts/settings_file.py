"""Add an account to the settings file or remove it, leaving every other byte as it is."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Mapping

from hamwise.errors import SettingsError
from hamwise.settings import SETTINGS_FILE, load_settings, make_home, parse_settings
from hamwise.settings.accounts import Account
from hamwise.settings.rules import checked


def checked_account(values: Mapping[str, object]) -> Account:
    """Return the account that these settings describe, or raise `SettingsError`."""
    account: Account = checked(dict(values), Account, "")
    return account


def add_account(home: str, name: str, values: Mapping[str, object]) -> str:
    """Write a section for the account at the end of the settings file, and return the file's path."""
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise SettingsError("An account's name may have letters, digits, - and _. Choose another.")
    if name in load_settings(home).accounts:
        raise SettingsError(f"There is already an account named {name}. Choose another name.")
    return _append(home, name, values, is_new=True)


def extend_account(home: str, name: str, values: Mapping[str, object]) -> None:
    """Add settings to the account that `add_account` has just written."""
    _append(home, name, values, is_new=False)


def remove_section(home: str, name: str) -> None:
    """Take the account's section out of the settings file. Comments stay: they may be about the next."""
    path = os.path.realpath(os.path.join(home, SETTINGS_FILE))
    with open(path, encoding="utf-8-sig", newline="") as file:
        old = file.read()
    header = rf"""[ \t]*\[\s*accounts\s*\.\s*["']?{re.escape(name)}["']?\s*\]"""
    new = re.sub(
        rf"(?m)^{header}.*\n?(?:(?![ \t]*\[).*\n?)*",
        lambda section: "".join(re.findall(r"(?m)^[ \t]*#.*\n?", section[0])),
        old,
    )
    expected = tomllib.loads(old)
    del expected["accounts"][name]
    if {"accounts": {}} | tomllib.loads(new) != expected:
        raise SettingsError(f"The mailbox is done. Delete the account {name} from {path} by hand.")
    with open(f"{path}.new", "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as fresh:
        fresh.write(new.encode())
    shutil.copymode(path, f"{path}.new")
    os.replace(f"{path}.new", path)


def _append(home: str, name: str, values: Mapping[str, object], *, is_new: bool) -> str:
    given = {key: value for key, value in values.items() if value}
    # JSON spells strings, numbers and booleans as TOML does.
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in given.items()]
    make_home(home)
    path = os.path.join(home, SETTINGS_FILE)
    with open(path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.seek(0)
        old = file.read()
        end = "\r\n" if b"\r\n" in old else "\n"
        if is_new:
            lines = [*([""] if old else []), f"[accounts.{name}]", *lines]
        text = end * (bool(old) and not old.endswith(b"\n")) + end.join([*lines, ""])
        try:
            account = parse_settings(old.decode("utf-8-sig") + text).accounts.get(name)
            if not all(getattr(account, key, None) for key in given):
                raise SettingsError("Another section now comes last.")
        except SettingsError as error:
            raise SettingsError(f"Cannot add to {path}: {error} Add the account by hand.") from None
        file.write(text.encode())
    return path
