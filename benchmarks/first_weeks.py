"""What a new user gets with the default settings: verdicts on the mail that follows the first lessons.

At six points of each corpus, a new home is taught the ham and spam that came just before, and judges the
mail that came just after. Nothing is learned meanwhile. Figures are per cent, and means over the points.
"""

import random
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from corpus import Mail, bogofilter_labels, corpora_folder, heading, load, row, train_bogofilter

import hamwise
from hamwise.filter import read
from hamwise.review import suspects
from hamwise.values import LEVELS, Rank
from hamwise.verdict import levels

CORPORA = ("modern", "spamassassin", "enron1", "enron2")
USUAL = ((500, 15), (500, 40), (500, 120))  # ham and spam taught: a full inbox, and a Junk that gets emptied
THIN = ((20, 20), (20, 500))
POINTS = (0.2, 0.31, 0.42, 0.53, 0.64, 0.75)
WRONG = 30  # spam among 500 filed ham; fewer in proportion where a corpus has less ham

reading = cache(lambda mail: read(mail.path.read_bytes()))


class Window(NamedTuple):
    taught: list[Mail]
    ham: list[Mail]
    spam: list[Mail]
    strangers: list[Mail]
    other_spam: list[Mail]  # neither taught nor, if there is enough, judged


def windows(folder: Path, corpus: str, hams: int, spams: int) -> Iterator[Window]:
    """At most half of a class is taught."""
    ham, spam = ([mail for mail in load(folder / corpus) if mail.label == label] for label in ("ham", "spam"))
    strangers = load(folder / "strangers") if corpus == "modern" else []
    hams, spams = min(hams, len(ham) // 2), min(spams, len(spam) // 2)
    for point in POINTS:
        h, s = max(hams, int(len(ham) * point)), max(spams, int(len(spam) * point))
        other = spam[: s - spams] if s - spams >= WRONG else spam[-WRONG:]
        yield Window(
            ham[h - hams : h] + spam[s - spams : s], ham[h : h + 1000], spam[s : s + 300], strangers, other
        )


def trained(taught: list[Mail], rank: Rank = "stated") -> hamwise.Filter:
    spam_filter = hamwise.in_memory()
    spam_filter.learn_all(((reading(mail), mail.label) for mail in taught), rank=rank)
    return spam_filter


def labels(spam_filter: hamwise.Filter, mail: list[Mail]) -> list[str]:
    return [verdict.label for verdict in spam_filter.classify_all(map(reading, mail))]


def per_cent(found: list[str], label: str) -> float:
    return 100 * found.count(label) / max(1, len(found))


def outcomes(window: Window, judge: Callable[[list[Mail]], list[str]]) -> list[float]:
    ham, spam, strangers = map(judge, (window.ham, window.spam, window.strangers))
    cells = (spam, "spam"), (ham, "spam"), (spam, "ham"), (ham, "unsure"), (strangers, "spam")
    return [per_cent(*cell) for cell in cells]


def of_bogofilter(window: Window) -> list[float]:
    with tempfile.TemporaryDirectory() as home:
        train_bogofilter(Path(home), window.taught)
        return outcomes(window, lambda mail: bogofilter_labels(Path(home), mail))


def forecasts_and_outcomes(spam_filter: hamwise.Filter, window: Window) -> Iterator[tuple[float, ...]]:
    """For each level: spam junked, forecast and real and whether in range, and the same for ham lost."""
    for forecast in levels.outlook(spam_filter).forecasts:
        levels.set_level(spam_filter, forecast.level)
        spam, ham = (per_cent(labels(spam_filter, mail), "spam") / 100 for mail in (window.spam, window.ham))
        junked, lost = forecast.spam_junked, forecast.ham_lost
        one_message = 1 / len(window.ham)  # a count of lost messages can only be a whole number
        lost_in_range = lost.low - one_message <= ham <= lost.high + one_message
        yield junked.likely, spam, junked.low <= spam <= junked.high, lost.likely, ham, lost_in_range


def with_wrong_labels(window: Window) -> list[float]:
    """Spam and ham junked, with filed lessons and then with spam among the ham; and that spam set aside."""
    ham = sum(mail.label == "ham" for mail in window.taught)
    wrong = random.Random(1).sample(window.other_spam, round(WRONG * ham / 500))
    window = window._replace(spam=[mail for mail in window.spam if mail not in wrong])
    figures = []
    for taught in (
        window.taught,
        [mail._replace(label="ham") for mail in wrong] + window.taught[len(wrong) :],
    ):
        spam_filter = trained(taught, "filed")
        figures += [per_cent(labels(spam_filter, mail), "spam") for mail in (window.spam, window.ham)]
    named = {suspect.id for suspect in suspects.listed(spam_filter)}
    return [*figures, 100 * mean(reading(mail).id in named for mail in wrong)]


def means(rows: list) -> list[float]:
    return [mean(column) for column in zip(*rows, strict=True)]


def main() -> None:
    folder, forecasts = corpora_folder(__doc__), {}
    columns = ("Spam junked", "Ham junked", "Spam called ham", "Ham unsure", "Strangers junked")
    heading("Ham, spam", "Corpus", *columns, "bogofilter: spam, ham junked")
    for size in USUAL + THIN:
        table = []
        for corpus in CORPORA:
            found = []
            for window in windows(folder, corpus, *size):
                spam_filter = trained(window.taught)
                ours = outcomes(window, lambda mail, judge=spam_filter: labels(judge, mail))
                found.append([*ours, *of_bogofilter(window)[:2]])
                if size in USUAL:
                    for level, pair in zip(LEVELS, forecasts_and_outcomes(spam_filter, window), strict=True):
                        forecasts.setdefault((level, corpus), []).append(pair)
            table.append(means(found))
            row(size, corpus, *(f"{cell:.2f}" for cell in table[-1]))
        row(size, "mean", *("" if at == 4 else f"{cell:.2f}" for at, cell in enumerate(means(table))))

    heading(
        "Level",
        "Corpus",
        "Spam junked: forecast",
        "real",
        "in range",
        "Ham lost: forecast",
        "real",
        "in range",
    )
    for key in sorted(forecasts, key=lambda key: LEVELS.index(key[0])):
        row(*key, *(f"{100 * cell:.2f}" for cell in means(forecasts[key])))

    heading(
        "Ham, spam", "Corpus", "Filed: spam junked", "ham", "With wrong labels: spam junked", "ham", "Named"
    )
    for size in USUAL:
        table = [
            means([with_wrong_labels(window) for window in windows(folder, name, *size)]) for name in CORPORA
        ]
        for name, cells in zip((*CORPORA, "mean"), (*table, means(table)), strict=True):
            row(size, name, *(f"{cell:.2f}" for cell in cells))


if __name__ == "__main__":
    main()
