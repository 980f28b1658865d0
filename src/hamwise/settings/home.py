"""The home folder, and the settings file in it."""

import os
from collections.abc import Mapping

from hamwise.errors import SettingsError, StoreError
from hamwise.limits import MAX_SETTINGS_BYTES, MIB
from hamwise.settings.rules import checked
from hamwise.settings.schema import Settings

SETTINGS_FILE = "hamwise.toml"
_HIGHEST_HAM_CUTOFF = 0.99  # unless `spam_cutoff` is written too; a higher one would leave little to junk


def find_home(given: "str | os.PathLike[str] | None" = None) -> str:
    """Return the home's absolute path: `given`, or else $HAMWISE_HOME, or else the user's data folder."""
    home = given or os.environ.get("HAMWISE_HOME")
    if not home:
        from platformdirs import user_data_dir

        home = user_data_dir("hamwise", appauthor=False)
    return os.path.abspath(os.path.expanduser(home))


def make_home(home: str) -> None:
    """Create the home folder if it is missing, open only to its owner, as it will tell of private mail."""
    try:
        os.makedirs(home, mode=0o700, exist_ok=True)
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise StoreError(
            f"Cannot make the home folder {home}: {cause}. Choose another with --home."
        ) from error


def load_settings(home: str, given: Mapping[str, object] | None = None) -> Settings:
    """Read the home's settings file, if it has one. Any `given` settings replace those of the file."""
    path = os.path.join(home, SETTINGS_FILE)
    table: dict[str, object] = {}
    try:
        with open(path, encoding="utf-8-sig") as file:
            table = _parsed(file.read(MAX_SETTINGS_BYTES + 1))
        settings = _checked_settings(table)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(path):  # the defaults might select a different store from the one intended
            raise SettingsError(
                f"{path} is a link to a file that does not exist. Mend or remove it."
            ) from None
        settings = Settings()
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}. Check it and its folder.") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not UTF-8. Save it in that encoding.") from error
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    return settings if given is None else settings_from(given, table)


def parse_settings(text: str) -> Settings:
    """Return the settings that a TOML document holds."""
    return _checked_settings(_parsed(text))


def settings_from(given: Mapping[str, object], table: dict[str, object] | None = None) -> Settings:
    """Check the settings that a program gives, as if they had been written into the TOML `table`."""
    if not isinstance(given, Mapping):
        raise SettingsError(f'Settings are a dict such as {{"prior": 0.3}}, not {type(given).__name__}.')
    return _checked_settings(_merged(table, given))


def _merged(old: object, new: object) -> object:
    """Lay `new` over `old`, table by table, in a copy made of the types that TOML gives."""
    if isinstance(new, Mapping):
        table = old if isinstance(old, dict) else {}
        return table | {str(name): _merged(table.get(name), value) for name, value in new.items()}
    if isinstance(new, list | tuple):
        return [_merged(None, item) for item in new]
    if isinstance(new, os.PathLike):
        return os.fspath(new)
    return new.tolist() if hasattr(new, "tolist") else new  # a parameter search hands over NumPy's numbers


def _parsed(text: str) -> dict[str, object]:
    import tomllib  # imported late, as most homes have no settings file

    if len(text) > MAX_SETTINGS_BYTES:
        raise SettingsError(f"it is over {MAX_SETTINGS_BYTES // MIB} MiB, the limit for settings.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"not valid TOML: {error}.") from None


def _checked_settings(table: object) -> Settings:
    settings: Settings = checked(table, Settings, "")
    if settings.ham_cutoff > (spam_cutoff := settings.spam_cutoff or _HIGHEST_HAM_CUTOFF):
        raise SettingsError(
            f"`ham_cutoff` ({settings.ham_cutoff}) must not be above `spam_cutoff` ({spam_cutoff})."
        )
    return settings
