"""Verdicts on mail that is unlike the lessons, with the default settings, and how common each sign is.

The first table uses the homes of `first_weeks.py` on `modern`, whose ham is nearly all from shops.
The second uses ledgers whose ham and spam do not belong together. Figures are per cent junked.
"""

from collections import Counter
from pathlib import Path

from corpus import Mail, corpora_folder, heading, load, row
from first_weeks import labels, means, per_cent, reading, trained, windows

from hamwise.world import signs
from hamwise.world.traits import traits_of

SPAM_TAUGHT = (0, 15, 40, 120)
SIGNS = (signs.THROWAWAY, signs.NEW_ENDING, signs.MADE_UP_ADDRESS, signs.HIDDEN_TEXT, signs.DISGUISE)
SOURCES = (
    *(("modern", "spam"), ("list-spam", "spam"), ("csdmc", "spam")),
    *(("modern", "ham"), ("letters", "ham"), ("strangers", "ham"), ("csdmc", "ham")),
)


def of(folder: Path, corpus: str, label: str) -> list[Mail]:
    return [mail for mail in load(folder / corpus) if mail.label == label]


def new_homes(folder: Path) -> None:
    heading(
        "Spam taught", "`modern` spam", "`list-spam`", "`modern` ham", "`strangers`", "`letters`", "unsure"
    )
    other_spam, letters = of(folder, "list-spam", "spam"), of(folder, "letters", "ham")[20:]
    for spams in SPAM_TAUGHT:
        rows = []
        for window in windows(folder, "modern", 500, spams):
            home = trained(window.taught)
            found = [
                labels(home, it) for it in (window.spam, other_spam, window.ham, window.strangers, letters)
            ]
            rows.append([*(per_cent(some, "spam") for some in found), per_cent(found[-1], "unsure")])
        row(spams, *(f"{cell:.2f}" for cell in means(rows)))


def mismatched(folder: Path) -> None:
    heading("Ledger", "Later spam of `modern`", "Its later ham")
    ham, spam = of(folder, "modern", "ham"), of(folder, "modern", "spam")
    for name, taught in (
        ("Ham of 2002, own spam", of(folder, "spamassassin", "ham")[::10] + spam[:100]),
        ("Only letters, own spam", of(folder, "letters", "ham")[:400] + spam[:100]),
        ("Own ham, spam of 2002", ham[:100] + of(folder, "spamassassin", "spam")[::5]),
    ):
        home = trained(taught)
        row(name, *(f"{per_cent(labels(home, later[100:]), 'spam'):.2f}" for later in (spam, ham)))


def shares_with_each_sign(folder: Path) -> None:
    heading("Per cent with the sign", *SIGNS)
    for corpus, label in SOURCES:
        traits = [traits_of(reading(mail).groups) for mail in of(folder, corpus, label)]
        found = Counter(sign for each in traits if each for sign in each.signs)
        row(f"{corpus} {label}", *(f"{100 * found[sign] / len(traits):.1f}" for sign in SIGNS))


if __name__ == "__main__":
    corpora = corpora_folder(__doc__)
    new_homes(corpora)
    mismatched(corpora)
    shares_with_each_sign(corpora)
