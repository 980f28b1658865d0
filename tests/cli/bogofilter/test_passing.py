"""Verdicts, flags and faults, and that -p hands back the message through all of them."""

import os
import re

import pytest
from support import mail
from support.bogofilter import ours

from hamwise.cli.bogofilter import main

SPAM, HAM = mail.clear_spam(), mail.clear_ham()


def unstamped(output):
    """The header's value, and all the rest."""
    before, value, after = re.split(rb"(?m)^X-Bogosity: (.*?)\r?\n", output)
    return value.decode(), before + after


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"no header",
        b"\nbody",
        b"Subject: x",
        HAM + b"\0\xff\r\r\nFrom x\n>From y",
        HAM + b"x" * 3_000_000,
    ],
    ids=["empty", "text", "body", "header", "odd-bytes", "large"],
)
def test_only_the_header_is_added(bogofilter, raw):
    result = bogofilter("-p -e", raw)
    assert (result.returncode, unstamped(result.stdout)[1]) == (0, raw)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-Zpe", "-Z is not supported"),
        ("--robs=0.1 -p -e", "--robs is not supported"),
        ("-c my.cf -p -e", "-c is not supported"),
        ("-d -p -e", "-d needs a value"),
        ("-p -e -o 2", "cut-offs"),
        ("-p -e -o nan", "cut-offs"),
        ("-p -e -V", "-p cannot be used with -V"),
        ("-p -e -M", "-p cannot be used with -M"),
    ],
)
def test_wrong_usage_is_exit_3_and_named_and_the_message_passes(bogofilter, line, cause):
    result = bogofilter(line, SPAM)
    value, rest = unstamped(result.stdout)
    assert (result.returncode, rest) == (3, SPAM)
    assert re.fullmatch("Unsure, tests=bogofilter, .*, error=usage", value)
    assert cause in result.stderr.decode()


@pytest.mark.parametrize(("name", "code"), [("hamwise.db", "store"), ("hamwise.toml", "settings")])
def test_a_broken_home_is_exit_3_and_the_message_passes(bogofilter, home, name, code):
    (home / name).write_text("rubbish " * 100)
    result = bogofilter("-u -p -e", SPAM)
    value, rest = unstamped(result.stdout)
    assert (result.returncode, value.split("=")[-1], rest) == (3, code, SPAM)
    assert len(result.stderr.splitlines()) == 1
    assert bogofilter("-T", SPAM).returncode == 3


@pytest.mark.parametrize("fault", [MemoryError, KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("step", ["filter.delivery.read", "cli.bogofilter.stamp"])
def test_an_unforeseen_fault_passes_the_message(bogofilter, home, monkeypatch, capfdbinary, step, fault):
    def fail(*arguments, **options):
        raise fault

    monkeypatch.setattr(f"hamwise.{step}", fail)
    assert main(["-p", "-d", str(home), "-I", str(bogofilter.folder / "spam")]) == 3
    assert re.sub(rb"X-Bogosity: Unsure.*\n", b"", capfdbinary.readouterr().out) == SPAM


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_output_that_cannot_be_written_is_never_success(bogofilter):
    with open("/dev/full", "wb") as full:
        assert bogofilter("-p -e", HAM, stdout=full, stderr=full).returncode == 3


def test_an_output_file_is_written_but_never_over_the_input(bogofilter):
    assert bogofilter("-p -I ham -O out").returncode == 1
    assert unstamped((bogofilter.folder / "out").read_bytes())[1] == HAM
    assert bogofilter("-p -I ham -O ./ham").returncode == 3
    assert (bogofilter.folder / "ham").read_bytes() == HAM
    result = bogofilter("-p -e -O no/folder", HAM)
    assert (result.returncode, unstamped(result.stdout)[1]) == (3, HAM)


def test_an_untrained_filter_is_unsure_and_says_why(tmp_path):
    result = ours(tmp_path)("-T -B spam ham")
    assert (result.returncode, result.stdout.count(b" U ")) == (2, 2)
    assert result.stderr.count(b"too few lessons") == 1


def test_cut_offs_and_the_home_can_be_given(bogofilter):
    assert bogofilter("-o 0.999999999999", SPAM).returncode == 2
    assert bogofilter("--ham_cutoff 1e-12", HAM).returncode == 2
    assert bogofilter("-d elsewhere", SPAM).returncode == 2
    assert bogofilter("-C -l -L tag -k 4 -y 20260105 -q -d home", SPAM).returncode == 0


def test_a_missing_file_ends_an_exchange_so_that_the_caller_does_not_wait(bogofilter):
    result = bogofilter("-T -b", b"spam\r\n\ngone\nham\n")
    assert (result.returncode, result.stdout.split()[:-1]) == (3, [b"spam", b"S"])
    assert b"gone" in result.stderr


def test_it_imports_no_more_than_hamwise_filter(bogofilter, home):
    def modules(result):
        return set(re.findall(r"(?m)^import time:.*\| +(\S+)$", result.stderr.decode()))

    environment = {**bogofilter.environment, "PYTHONPROFILEIMPORTTIME": "1"}
    ours = modules(bogofilter("-p -e", SPAM, env=environment))
    extra = ours - modules(mail.run(home, "filter", input=SPAM, env=environment))
    assert "hamwise.cli.bogofilter" in extra
    assert [
        name for name in extra if not name.startswith(("hamwise.cli.bogofilter", "hamwise.cli.judging"))
    ] == []
