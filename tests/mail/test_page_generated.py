"""Generated pages: compared with what Chromium draws, and then damaged at random."""

import random
import re

import pytest
from support.drawn_text import chromium, compare
from support.generated_pages import generated_page
from support.programs import need

from hamwise.mail.html.page import read_page

DAMAGE = (
    *"<>/\\\"'(){}[];:,!&#.%*@=-+~ \n\0²٣İ\ud800",
    *(
        "0",
        "1e999",
        "-",
        "9" * 5000,
        "&#",
        "/*",
        "<!--",
        "var(--a)",
        "calc(",
        "url(",
        "rgb(",
        "inherit",
        ":not(",
    ),
    *("<table>", "</table>", "<td>", "<tr>", "<caption>", "<svg>", "</svg>", "<form>", "</form>", "<select>"),
    *("<a>", "</a>", "</b>", "</p>", "<li>", "<body text=", "<style>", "</style>", "<![CDATA[", "<textarea>"),
)


@pytest.fixture(scope="module")
def draw():
    with chromium(need("chromium")) as draw:
        yield draw


def test_drawn_words_are_read_and_hidden_words_are_not(draw):
    results = [compare(generated_page(seed), draw) for seed in range(25)]
    drawn, hidden, missed, counted = (sum(len(result[at]) for result in results) for at in range(4))
    assert min(drawn, hidden) > 500
    assert missed <= 0.01 * drawn
    assert counted <= 0.02 * hidden


def damaged_page(seed):
    chance = random.Random(seed)
    pieces = re.split(r"(\W)", generated_page(seed, sections=3))
    for _ in range(chance.randrange(1, 30)):
        at = chance.randrange(len(pieces))
        pieces[at : at + chance.randrange(3)] = [chance.choice(chance.choice((DAMAGE, pieces)))]
    return "".join(pieces)


def test_a_damaged_page_is_read_and_its_first_word_is_kept():
    for seed in range(500):
        page = read_page("first " + damaged_page(seed))
        assert "first" in "".join([page.text, *page.hidden.values()])
