import json
import shutil

import pytest
from support.mailboxes import contents, learned, message, sent, write

from hamwise.mailboxes import FolderNames, plan

FOLDERS = {
    "inbox": ["0"],
    "archive": ["6"],
    "spam": ["4"],
    "trash": ["3"],
    "sent": ["2", "7"],
    "draft": ["1"],
}
FOLDERS |= {"filed": ["wOrK=="], "own junk": ["jUnK=="], "starred spam": ["10", "4", "wOrK=="]}
EXPECTED = dict.fromkeys(("inbox", "archive", "filed"), "ham")
EXPECTED |= dict.fromkeys(("spam", "own junk", "starred spam"), "spam")


def versioned(payload):
    return json.dumps({"Version": 1, "Payload": payload}).encode()


@pytest.fixture
def export(tmp_path):
    labels = [{"ID": "wOrK==", "Name": "Work", "Path": "Work"}, {"ID": "jUnK==", "Path": "Old/Junk"}]
    files = {"labels.json": versioned(labels), "broken/body.txt": b"words", "broken.metadata.json": b"{}"}
    for name, ids in FOLDERS.items():
        files[f"{name}.eml"] = message(name, extra="X-Gmail-Labels: Inbox\n")
        files[f"{name}.metadata.json"] = versioned({"LabelIDs": ["5", *ids]})
    write(tmp_path / "export/mail_20260303_101500", files)
    return tmp_path / "export/mail_20260303_101500"


@pytest.mark.parametrize("form", ["directory", "zip", "gztar"])
def test_an_export_is_labelled_by_its_sidecars(export, tmp_path, form):
    path = str(export.parent) if form == "directory" else shutil.make_archive(tmp_path / "a", form, export)
    assert learned(bare=[path]) == learned(ham=[path], spam=[path]) == EXPECTED
    assert set(learned(ham=[path])) == {"inbox", "archive", "filed"}
    assert sent(bare=[path]) == ["sent"]
    assert len(contents(path)) == len(FOLDERS)


def test_the_user_overrules_a_label(export):
    assert EXPECTED.keys() - learned(bare=[str(export)], skip=["work"]).keys() == {
        "filed",
        "starred spam",
    }
    assert learned(ham=[str(export / "spam.eml")]) == {"spam": "ham"}
    assert learned(bare=[str(export / "spam.eml")]) == {"spam": "spam"}


@pytest.mark.parametrize(
    "sidecar", [None, b"", b'{"Payload": {"LabelIDs": nu', b"[" * 9999, b'{"Payload": 4}']
)
def test_a_message_without_a_usable_sidecar_is_skipped_and_never_taken_for_ham(export, sidecar):
    (export / "spam.metadata.json").unlink()
    if sidecar is not None:
        (export / "spam.metadata.json").write_bytes(sidecar)
    assert "spam" not in learned(ham=[str(export)])
    assert plan([], [str(export)], [], FolderNames()).skipped.counts == {"unlabelled": 1}


def test_another_programs_labels_file_changes_nothing(tmp_path):
    assert learned(ham=[write(tmp_path, {"1.eml": message(), "labels.json": b'{"1": "x"}'})]) == {
        "hello": "ham"
    }
