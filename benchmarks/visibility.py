"""Are the words that Chromium draws read, and those that it hides kept from counting for ham?

    python benchmarks/visibility.py CORPORA_FOLDER

Chromium runs with scripts off and every request blocked. Words are counted once for each page. It exits 1 if
under 99% of the drawn words are read, or under 95% of the hidden ones are kept out.
"""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from corpus import heading, load, row

from hamwise.mail.mime import parse

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.drawn_text import chromium, compare
from support.generated_pages import generated_page

CORPORA = ("modern", "strangers")
GENERATED_SEEDS = range(1000, 1200)  # the tests use others
LEAST_READ, LEAST_KEPT_OUT = 0.99, 0.95
EXCEPTIONS = 5  # pages that are named for each corpus


def pages_of(corpus: Path) -> Iterator[tuple[str, str]]:
    for _, path in load(corpus):
        for part in parse(path.read_bytes()).parts:
            if part.type == "text/html" and part.text:
                yield str(path), part.text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, help="a folder of corpora, each with an `index`")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only each N-th page")
    arguments = parser.parse_args()
    if missing := [name for name in CORPORA if not (arguments.corpora / name / "index").is_file()]:
        parser.error(f"{arguments.corpora} has no {missing[0]}/index. See docs/benchmarks.md.")
    if not (program := shutil.which("chromium")):
        parser.error("chromium is not installed.")
    sources = {name: list(pages_of(arguments.corpora / name)) for name in CORPORA}
    sources["generated"] = [(f"seed {seed}", generated_page(seed)) for seed in GENERATED_SEEDS]
    within, exceptions = True, []
    heading("Pages", "Count", "Drawn words", "Read", "Hidden words", "Do not count for ham")
    with chromium(program) as draw:
        for name, pages in sources.items():
            results = [(source, compare(html, draw)) for source, html in pages[:: arguments.every]]
            drawn, hidden, missed, counted = (sum(len(each[at]) for _, each in results) for at in range(4))
            read, kept_out = 1 - missed / max(1, drawn), 1 - counted / max(1, hidden)
            row(name, len(results), f"{drawn:,}", f"{read:.2%}", f"{hidden:,}", f"{kept_out:.2%}")
            within &= read >= LEAST_READ and kept_out >= LEAST_KEPT_OUT
            results.sort(key=lambda result: -len(result[1].missed | result[1].counted))
            exceptions += [
                (source, each) for source, each in results[:EXCEPTIONS] if each.missed | each.counted
            ]
    heading("Exceptions", "Drawn but not read", "Hidden but counted")
    for source, each in exceptions:
        row(
            source, *(f"{len(found)}: {' '.join(sorted(found)[:5])}" for found in (each.missed, each.counted))
        )
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
