"""Read the labels of a Proton Mail export, which puts the mail of all folders in one directory.

Beside each `ID.eml` is `ID.metadata.json`, which lists the message's labels by number. `labels.json` has
the names of the folders and labels that the user made.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hamwise import limits

METADATA_SUFFIX = ".metadata.json"
LABELS_FILE = "labels.json"

_MAX_JSON_BYTES = 16 * limits.MIB  # a message's metadata takes a few KB
_MAX_LABELS = 100  # of one message; people give a few
_MAX_NAME_CHARS = 400  # of a folder with its parents, four of the longest names
_SYSTEM_LABELS = {
    "0": "Inbox",
    "1": "Drafts",
    "2": "Sent",
    "3": "Trash",
    "4": "Spam",
    "6": "Archive",
    "7": "Sent",
    "8": "Drafts",
    "9": "Outbox",
    "12": "Drafts",  # scheduled to be sent
}


class Metadata(NamedTuple):
    label_ids: tuple[str, ...]


class LabelNames(NamedTuple):
    by_id: Mapping[str, str]


def read_metadata(read: Callable[[int], bytes]) -> Metadata | None:
    """Parse a message's metadata file. Return None if it does not list the message's labels."""
    match _payload(read):
        case {"LabelIDs": list(ids)} if len(ids) <= _MAX_LABELS:
            return Metadata(tuple(str(one) for one in ids if isinstance(one, str | int)))
    return None


def read_label_names(read: Callable[[int], bytes]) -> LabelNames | None:
    """Parse `labels.json`. Return None if it is not a list of labels."""
    if not isinstance(labels := _payload(read), list):
        return None
    names = {}
    for label in labels:
        if isinstance(label, dict) and isinstance(label.get("ID"), str) and not label["ID"].isdigit():
            names[label["ID"]] = str(label.get("Path") or label.get("Name") or "")[:_MAX_NAME_CHARS]
    return LabelNames(names)


def labels_of(metadata: Metadata, names: LabelNames | None) -> tuple[str, ...]:
    """Return the names of a message's labels. A nested folder counts by its path and by each part of it."""
    labels: list[str] = []
    for label_id in metadata.label_ids:
        if path := _SYSTEM_LABELS.get(label_id) or (names and names.by_id.get(label_id)):
            labels += [path, *path.split("/")]
    return tuple(dict.fromkeys([*labels, "All Mail"]))


def _payload(read: Callable[[int], bytes]) -> object:
    import json  # most runs meet no export from Proton

    try:
        document = json.loads(read(_MAX_JSON_BYTES))
    except (ValueError, RecursionError):
        return None
    return document.get("Payload", document) if isinstance(document, dict) else None
