import gzip
import io
import os
import shutil
import tarfile
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mailboxes import contents, damaged, learned, mbox, message, write

from hamwise.errors import InputError
from hamwise.mailboxes import archives, read

A, B = message("a"), message("b")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def tgz(files):
    return gzip.compress(tarred(files), mtime=0)


each_kind = pytest.mark.parametrize("pack", [zipped, tarred, tgz])


@pytest.fixture
def saved(tmp_path):
    return lambda data, name="packed": os.path.join(write(tmp_path, {name: data}), name)


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_a_packed_maildir_is_learned_like_the_directory(tmp_path, form):
    files = {
        "cur/1": A,
        "cur/2:2,ST": B,
        "tmp/3": B,
        ".Junk/new/4": gzip.compress(message("c")),
        ".Sent/cur/5": B,
    }
    root = write(tmp_path / "home/Maildir", files)
    packed = shutil.make_archive(tmp_path / "backup", form, tmp_path / "home")
    assert learned(bare=[packed]) == learned(bare=[root]) == {"a": "ham", "c": "spam"}


@each_kind
def test_a_takeout_gives_its_mail_and_not_its_other_files(saved, pack):
    mail = mbox(*(message(label, extra=f"X-Gmail-Labels: {label}\n") for label in ("Inbox", "Spam", "Sent")))
    path = saved(pack({"Takeout/Drive/notes.txt": b"Subject: x\n", "Takeout/Mail/All mail.mbox": mail}))
    assert learned(bare=[path]) == {"Inbox": "ham", "Spam": "spam"}
    assert learned(ham=[path]) == {"Inbox": "ham"}


def test_an_archive_in_a_directory_is_a_folder_of_that_name(tmp_path):
    files = {"Inbox/1.eml": A, "Junk.zip": zipped({"1.eml": B}), "Inbox/a.docx": zipped({"x.txt": b"words"})}
    assert learned(bare=[write(tmp_path, files)]) == {"a": "ham", "b": "spam"}


def test_the_name_that_macos_gives_any_zip_is_no_sign_of_ham(saved):
    with pytest.raises(InputError, match="no folders or labels"):
        learned(bare=[saved(zipped({"1.eml": A}), "Archive.zip")])


def test_folder_names_from_macos_are_read_as_utf8(saved):
    data = zipped({"Inbox/1.eml": A, "IndXXsirables/1.eml": B}).replace(b"dXXs", "dés".encode())
    assert learned(bare=[saved(data)]) == {"a": "ham", "b": "spam"}


@each_kind
def test_names_stay_within_the_archive_and_an_inner_archive_is_skipped(saved, pack):
    path = saved(pack({"../../1.eml": A, "/x\\2.eml": B, "inner.zip": zipped({"3.eml": A})}))
    assert [item.source for item in read([path])] == [f"{path}/1.eml", f"{path}/x/2.eml", f"{path}/inner.zip"]
    assert contents(path) == [A, B, "archive"]


def test_hard_links_are_read_and_symbolic_links_are_not(tmp_path):
    write(tmp_path, {"m/Inbox/1": A, "m/Inbox/2": B, "outside": message("secret")})
    os.link(tmp_path / "m/Inbox/1", tmp_path / "m/Inbox/3")
    os.symlink(tmp_path / "outside", tmp_path / "m/Inbox/4")
    assert contents(shutil.make_archive(tmp_path / "a", "gztar", tmp_path / "m")) == [A, A, B]


def test_a_tar_is_read_forwards_whatever_the_order_of_its_names(saved):
    assert contents(saved(tgz({"z/2": B, "a/1": A, "z/1": B}))) == [B, A, B]


@each_kind
def test_an_archive_that_is_cut_short_gives_nothing(saved, pack):
    data = pack({"1.eml": A, "2.eml": B})
    assert contents(saved(data[: 1024 if pack is tarred else -10])) == ["unreadable"]


@each_kind
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({f"{number}.eml": A for number in range(101)}, "over 100 files"),
        ({"d/" * 65 + "1.eml": A}, "over 64 folders"),
        ({"1.eml": A + bytes(3 << 20)}, "unpacks to over 1 MiB"),
        ({"1.eml.gz": gzip.compress(A + bytes(3 << 20))}, "unpacks to over 1 MiB"),
    ],
    ids=["entries", "depth", "size", "size within"],
)
def test_past_a_limit_the_answer_names_it(saved, monkeypatch, pack, files, cause):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_ENTRIES", 100)
    monkeypatch.setattr(archives, "MIN_ARCHIVE_ALLOWANCE", 1 << 20)
    monkeypatch.setattr(archives, "MAX_ARCHIVE_GROWTH", 0)
    [skipped] = read([saved(pack(files))])
    assert skipped.reason == "archive"
    assert cause in skipped.message


def test_a_zip_with_an_unusual_method_is_to_be_unpacked(saved):
    [skipped] = read([saved(zipped({"1.eml": A}, zipfile.ZIP_BZIP2))])
    assert skipped.message.endswith("another method than Deflate. Unpack it and use the result.")


@pytest.mark.parametrize("pack", [zipped, tgz])
@given(data=st.data())
def test_a_damaged_archive_never_gives_an_altered_message(tmp_path, pack, data):
    (tmp_path / "packed").write_bytes(data.draw(damaged(pack({"Inbox/1.eml": A, "Junk/2.eml": B}), start=4)))
    with suppress(InputError):
        assert {item for item in contents(tmp_path / "packed") if isinstance(item, bytes)} <= {A, B}


@pytest.mark.parametrize("pack", [tarred, tgz])
def test_joined_tars_are_all_read(saved, pack):
    first, second = message("first"), message("second")
    assert contents(saved(pack({"1.eml": first}) + pack({"2.eml": second}))) == [first, second]


def test_nothing_is_read_of_a_zipped_mbox_with_a_wrong_checksum(saved):
    data = zipped({"Inbox": mbox(*[message(body="x" * 9000 + "\n")] * 200)}, zipfile.ZIP_STORED)
    assert contents(saved(data.replace(b"xx", b"xy", 1))) == ["unreadable"]


def test_the_skip_of_an_mbox_that_is_cut_short_says_how_much_was_read(saved):
    data = gzip.compress(mbox(*[message(body="x" * 9000 + "\n")] * 300))
    *entries, skip = read([str(saved(data[:-20]))])
    assert f"its first {len(entries)} messages were read" in skip.message
