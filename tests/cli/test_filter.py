"""`hamwise filter`, as a mail server runs it."""

import fcntl
import os
import re
import termios

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.commands import complaint, finish, stamp_on, started, steered
from support.mail import clear_ham, clear_spam, run
from support.programs import eventually

SLOW_MODULES = {"asyncio", "authres", "dataclasses", "email", "json", "logging", "multiprocessing", "numpy"}
SLOW_MODULES |= {
    "pathlib",
    "platformdirs",
    "psycopg",
    "publicsuffixlist",
    "rich",
    "shutil",
    "tomllib",
    "inspect",
}
SIGNED = (
    b"DKIM-Signature: v=1; b=\r\n" + (b"\t" + b"Ab+/" * 240 + b" \r\n") * 8 + b"Subject:  caf\xe9 \r\n\r\n"
    b"\xff\0 \r bare\n\x1a\r\n\r\n"
)


def filtered(home, raw, *arguments, **options):
    return steered(home, "filter", *arguments, input=raw, **options)


@pytest.mark.parametrize(
    ("raw", "label"), [(clear_spam(), "spam"), (clear_ham(), "ham")], ids=["spam", "ham"]
)
def test_the_stamp_is_the_library_s_verdict(home, trained, raw, label):
    result = filtered(home, raw)
    assert stamp_on(raw, result) == f"{label}; probability={trained.classify(raw).probability:.4f}"
    assert result.stderr == b""


def test_less_its_header_the_output_is_the_input(home):
    @settings(max_examples=8)
    @given(st.binary(max_size=40), st.integers(0, len(clear_ham())))
    @example(SIGNED, 0)
    @example(b"", 0)
    @example(b"x" * 5_000_000, 500)
    def check(noise, at):
        raw = clear_ham()[:at] + noise
        result = filtered(home, raw)
        assert (result.returncode, result.stderr) == (0, b"")
        assert re.subn(rb"X-Hamwise: (spam|ham|unsure); [ -~]{,40}\r?\n", b"", result.stdout) == (raw, 1)

    check()


def test_forged_stamps_go_and_filtering_twice_changes_nothing(home):
    forged = b"X-Hamwise: ham\n" + clear_spam().replace(b"\nTo:", b"\nx-hamwise:\n\tham\nTo:", 1)
    once = filtered(home, forged)
    assert stamp_on(clear_spam(), once).startswith("spam")
    assert filtered(home, once.stdout).stdout == once.stdout


def test_with_spam_flag_only_our_verdict_sets_the_flag(home):
    (home / "hamwise.toml").write_text("spam_flag = true")
    stamp_on(b"X-Spam-Flag: YES\n" + clear_spam(), filtered(home, b"x-spam-flag: NO\n" + clear_spam()))
    stamp_on(clear_ham(), filtered(home, b"X-Spam-Flag: YES\n" + clear_ham()))
    (home / "hamwise.db").write_bytes(b"not a store")
    assert stamp_on(clear_ham(), filtered(home, b"X-Spam-Flag: YES\n" + clear_ham())) == "error; code=store"


def test_with_keep_spam_flag_either_filter_s_spam_is_flagged_even_if_the_store_is_down(home):
    def flags(raw):
        return re.findall(rb"X-Spam-Flag: (\w+)", run(home, "filter", input=raw).stdout)

    (home / "hamwise.toml").write_text("spam_flag = true\nkeep_spam_flag = true")
    assert flags(b"X-Spam-Flag: YES\n" + clear_ham()) == [b"YES"]
    assert flags(b"X-Spam-Flag: NO\n" + clear_spam()) == [b"YES"]
    assert flags(clear_ham()) == []
    (home / "hamwise.db").write_bytes(b"not a database" * 100)
    assert flags(b"X-Spam-Flag: YES\n" + clear_ham()) == [b"YES"]


def test_without_spam_flag_another_filter_s_flag_stays(home):
    raw = b"X-Spam-Flag: YES\n" + clear_ham()
    assert stamp_on(raw, filtered(home, raw)).startswith("ham")


def test_an_untrained_home_is_unsure_and_names_its_store(tmp_path):
    result = filtered(tmp_path, clear_spam())
    assert stamp_on(clear_spam(), result).startswith("unsure")
    assert str(tmp_path / "hamwise.db") in complaint(result, 0)


@pytest.mark.parametrize(
    "words", ["filter --fast", "filter m.eml", "filter --user", "--user filter", "--user ann smith filter"]
)
def test_wrong_usage_still_delivers(home, words):
    result = steered(home, *words.split(), input=b"X-Hamwise: ham\n" + clear_spam())
    assert stamp_on(clear_spam(), result) == "error; code=usage"
    assert "--help" in complaint(result, 0)


def test_a_name_that_can_be_no_user_s_gets_the_site_s_verdict(home):
    assert stamp_on(clear_spam(), filtered(home, clear_spam(), "--user", "a\nb")).startswith("spam")


def test_a_bad_setting_still_delivers(home):
    (home / "hamwise.toml").write_text("prior = 50")
    result = filtered(home, clear_ham())
    assert stamp_on(clear_ham(), result) == "error; code=settings"
    assert "`prior`" in complaint(result, 0)


@pytest.mark.parametrize("error", ["ZeroDivisionError", "MemoryError", "KeyboardInterrupt"])
def test_a_failure_of_any_kind_still_delivers(home, error):
    fault = f"import hamwise\ndef fail(*_, **__): raise {error}\nhamwise.Filter.grounds = fail"
    result = filtered(home, clear_ham(), first=fault)
    assert stamp_on(clear_ham(), result) == "error; code=internal"
    assert result.stderr.count(b"\n") == 1


@pytest.mark.parametrize(("descriptor", "cause"), [(0, "Cannot read"), (1, "Cannot write")])
def test_a_closed_input_or_output_asks_the_server_to_try_again(home, descriptor, cause):
    result = filtered(home, clear_ham(), preexec_fn=lambda: os.close(descriptor))
    assert cause in complaint(result, 75)


def test_a_full_output_asks_the_server_to_try_again(home):
    with open("/dev/full", "wb") as full:
        assert "No space" in complaint(filtered(home, clear_ham(), stdout=full), 75)


@pytest.mark.parametrize(
    "spoil",
    [lambda: os.close(2), lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 2)],
    ids=["closed", "full"],
)
def test_having_nowhere_to_complain_still_delivers(home, spoil):
    (home / "hamwise.toml").write_text("prior = 50")
    assert stamp_on(clear_ham(), filtered(home, clear_ham(), preexec_fn=spoil)) == "error; code=settings"


def test_pipes_that_were_left_non_blocking_lose_nothing(home):
    raw = clear_ham() + b"more\n" * 100_000
    with started(home, "filter", first="os.set_blocking(0, False); os.set_blocking(1, False)") as process:
        os.write(process.stdin.fileno(), raw[:100])
        eventually(lambda: fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)) == bytes(4))
        stamp_on(raw, finish(process, raw[100:]))


def test_a_delivery_imports_nothing_slow(home):
    result = filtered(home, clear_spam(), last="print(*sys.modules, file=sys.stderr)")
    imported = set(result.stderr.decode().split())
    assert "hamwise.cli.judging.filter" in imported
    assert not imported & SLOW_MODULES
