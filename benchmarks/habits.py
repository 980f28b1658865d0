"""How the default engine bears the ways in which people teach, and spammers pad.

A corpus's odd lines are taught, and its even lines judged.
"""

import email
import html
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import Message
from pathlib import Path

from corpus import Mail, bogofilter, calibration, corpora_folder, heading, load, row, train_bogofilter

import hamwise
from hamwise.filter.parallel import read_all
from hamwise.values import Label, Reading

CORPORA = ("spamassassin", "modern")
DRAWS = 5  # of the few lessons
PADDING = 500

Lessons = list[tuple[Reading, Label]]


def readings(mail: list[Mail]) -> Lessons:
    return list(read_all((path.read_bytes(), label) for label, path in mail))


def of(label: Label, lessons: Lessons) -> Lessons:
    return [lesson for lesson in lessons if lesson[1] == label]


@contextmanager
def taught(lessons: Lessons, *, one_by_one: bool = False) -> Iterator[hamwise.Filter]:
    with tempfile.TemporaryDirectory() as home, hamwise.open(home) as spam_filter:
        for reading, label in lessons if one_by_one else ():
            spam_filter.learn(reading, label)
        if not one_by_one:
            spam_filter.learn_all(lessons)
        yield spam_filter


def junked(lessons: Lessons, test: Lessons, *, one_by_one: bool = False) -> tuple[float, float]:
    """The shares of ham and of spam that are called spam."""
    with taught(lessons, one_by_one=one_by_one) as spam_filter:
        ham, spam = (spam_filter.classify_all(m for m, _ in of(label, test)) for label in ("ham", "spam"))
    return sum(v.label == "spam" for v in ham) / len(ham), sum(v.label == "spam" for v in spam) / len(spam)


def teaching(name: str, train: Lessons, test: Lessons) -> None:
    ham, spam = of("ham", train), of("spam", train)
    for habit, lessons, one_by_one in (
        ("all at once", train, False),
        ("ham, then spam, one by one", ham + spam, True),
        ("spam, then ham, one by one", spam + ham, True),
    ):
        row(name, habit, *(f"{share:.2%}" for share in junked(lessons, test, one_by_one=one_by_one)))
    for habit, hams, spams in (
        ("20 of each", 20, 20),
        ("20 ham, all spam", 20, None),
        ("100 ham, all spam", 100, None),
    ):
        draws = [(ham[:hams], spam[:spams])]
        for chance in map(random.Random, range(DRAWS - 1)):
            draws.append((chance.sample(ham, hams), chance.sample(spam, spams or len(spam))))
        shares = zip(*(junked(few + many, test) for few, many in draws), strict=True)
        row(name, habit, *(f"{min(each):.2%} to {max(each):.2%}" for each in shares))


def probabilities(train: Lessons, test: Lessons) -> list[tuple[Label, float]]:
    with taught(train) as spam_filter:
        return [(label, spam_filter.classify(reading).probability) for reading, label in test]


def copy_of(raw: bytes, number: int) -> bytes:
    for field, value in (
        (b"From", b"Kim Park <kim%d@mail%d.example>" % (number, number)),
        (b"Date", b"Tue, 3 Mar 2026 09:%02d:00 +0000" % (number % 60)),
        (b"Message-ID", b"<%d.copy@mail%d.example>" % (number, number)),
    ):
        raw = re.sub(rb"(?im)^%s:.*(?:\n[ \t].*)*" % field, field + b": " + value, raw, count=1)
    return raw


def corrections(name: str, train: Lessons, test: list[Mail]) -> None:
    """Every message that is wrong or unsure is corrected, and a copy is judged straight afterwards."""
    outcomes: Counter[str] = Counter()
    with taught(train) as spam_filter:
        for number, (label, path) in enumerate(test):
            raw = path.read_bytes()
            if spam_filter.classify(raw).label != label:
                spam_filter.learn(raw, label)
                verdict = spam_filter.classify(copy_of(raw, number)).label
                outcomes["right" if verdict == label else "unsure" if verdict == "unsure" else "wrong"] += 1
    row(
        name,
        outcomes.total(),
        f"{outcomes['right'] / outcomes.total():.1%}",
        outcomes["unsure"],
        outcomes["wrong"],
    )


def padded(raw: bytes, words: str, *, hidden: bool) -> bytes:
    """Words are hidden only in HTML, so for that a plain part is made into a page, with or without them."""
    message = email.message_from_bytes(raw)
    for part in message.walk():
        if part.get_content_maintype() == "text" and isinstance(text := part.get_payload(decode=True), bytes):
            if hidden and part.get_content_subtype() != "html":
                text = b"<pre>%s</pre>" % html.escape(text.decode("latin-1")).encode("latin-1")
                part.set_type("text/html")
            template = '\n<div style="display:none">{}</div>\n' if hidden else "\n{}\n"
            _set_text(part, text + (template.format(words) if words else "").encode())
    return message.as_bytes(policy=message.policy.clone(max_line_length=0))


def _set_text(part: Message, text: bytes) -> None:
    del part["Content-Transfer-Encoding"]
    part.set_payload(text.decode("ascii", "surrogateescape"))


def padding(name: str, mail: list[Mail], train: Lessons, test: list[Mail]) -> None:
    counts = {
        label: Counter(w for m, _ in of(label, train) for w in m.groups[1] if w.isalpha() and w.isascii())
        for label in ("ham", "spam")
    }
    drawn = sorted(counts["ham"].elements())
    # The attacker's best case: the words most typical of this very mailbox's ham.
    best = sorted(counts["ham"], key=lambda word: (-counts["ham"][word] / (counts["spam"][word] + 1), word))
    spam = [path.read_bytes() for label, path in test if label == "spam"]
    chance = random.Random(0)
    with taught(train) as spam_filter, tempfile.TemporaryDirectory() as directory:
        train_bogofilter(Path(directory), mail)
        for kind, hidden, words in (
            ("none", False, list),
            ("visible, drawn from ham", False, lambda: chance.sample(drawn, PADDING)),
            ("visible, most typical of ham", False, lambda: best[:PADDING]),
            ("none, as HTML", True, list),
            ("hidden, most typical of ham", True, lambda: best[:PADDING]),
        ):
            copies = [padded(raw, " ".join(words()), hidden=hidden) for raw in spam]
            ours = Counter(verdict.label for verdict in spam_filter.classify_all(copies))
            theirs = Counter(bogofilter(Path(directory), "-T", input=raw)[:1] for raw in copies)
            row(
                name,
                kind,
                *(f"{n / len(spam):.1%}" for n in (ours["ham"], theirs["H"], ours["spam"], theirs["S"])),
            )


def main() -> None:
    folder = corpora_folder(__doc__)
    mail = {name: load(folder / name) for name in CORPORA}
    read = {name: readings(mail[name]) for name in CORPORA}
    heading("Corpus", "Taught", "Ham called spam", "Spam called spam")
    for name in CORPORA:
        teaching(name, read[name][::2], read[name][1::2])
    calibration({name: probabilities(read[name][::2], read[name][1::2]) for name in CORPORA})
    heading("Corpus", "Corrections", "Copy is right", "Unsure", "Wrong")
    for name in CORPORA:
        corrections(name, read[name][::2], mail[name][1::2])
    heading(
        "Corpus", "500 words of padding", "Spam called ham", "by bogofilter", "Called spam", "by bogofilter"
    )
    for name in CORPORA:
        padding(name, mail[name][::2], read[name][::2], mail[name][1::2])


if __name__ == "__main__":
    main()
