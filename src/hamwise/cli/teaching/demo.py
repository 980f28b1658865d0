"""`hamwise demo`: train, classify and explain on the sample mail that ships in the package."""

import argparse
import os
import tempfile

import hamwise
from hamwise.cli.judging.explain import show
from hamwise.cli.opening import messages
from hamwise.cli.output import report
from hamwise.filter import Filter, read
from hamwise.formatting.json_records import verdict_record
from hamwise.text import Text
from hamwise.values import LABELS

SAMPLE = os.path.join(os.path.dirname(hamwise.__file__), "sample")


def define_demo(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_demo)


def _demo(args: argparse.Namespace) -> None:
    def tell(text: str) -> None:
        if not args.json:
            print(text)

    tell("A tour on made-up mail, in a scratch home. Nothing of yours is touched.\n")
    with tempfile.TemporaryDirectory(prefix="hamwise-") as home, Filter(home) as spam_filter:
        spam_filter.learn_all((raw, label) for label in LABELS for raw, _ in _sample(label))
        status = spam_filter.status()
        tell(f"1. hamwise train: learned {status.ham} ham and {status.spam} spam.\n")
        tell("2. hamwise classify, on mail that it has not seen:\n")
        readings = [(read(raw), os.path.basename(source)) for raw, source in _sample("new")]
        for reading, source in readings:
            verdict = spam_filter.classify(reading)
            line = f"   {verdict.label:<6}  {verdict.probability:.4f}  {reading.subject}"
            report(args, verdict_record(verdict, source), line)
        if not args.json:
            tell("\n3. hamwise explain, on the first of them:\n")
            show(args, spam_filter, readings[0][0], top=6)
    tell(f"\nThe sample mail is in {SAMPLE}\nNow try your own: hamwise train ~/Maildir")


def _sample(name: str) -> list[tuple[bytes | Text, str]]:
    return list(messages([os.path.join(SAMPLE, f"{name}.mbox")]))
