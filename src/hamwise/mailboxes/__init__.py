"""Read mail from files, directories and archives, and label it by its folders. Nothing is written.

`tree` finds the files, `files` reads the messages in each, `labelling` decides what each is learned as, and
`planning` adds that up before anything is learned.
"""

from hamwise.mailboxes.entries import Entry, Skipped
from hamwise.mailboxes.names import FolderNames
from hamwise.mailboxes.planning import Plan, Row, plan
from hamwise.mailboxes.reading import read, read_bytes

__all__ = ["Entry", "FolderNames", "Plan", "Row", "Skipped", "plan", "read", "read_bytes"]
