"""Shared reports: what other users gain from honest reports, and lose to one user's worst 20 lessons.

It uses the library with the settings that ship for servers.
"""

import argparse
import copy
import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from corpus import heading, load, row

import hamwise
from hamwise.filter import Filter, read
from hamwise.values import Label, Reading, Verdict

NEEDED = ("modern", "list-spam", "letters", "strangers", "spamassassin")
SITE_HAM, REPORTS, WORST = 80, 30, 20
_RIGHTNESS = {"ham": ("spam", "unsure", "ham"), "spam": ("ham", "unsure", "spam")}  # the worst verdict first


def trained(ham: list[Reading], spam: list[Reading]) -> Filter:
    shipped = tomllib.loads((files("hamwise") / "snippets" / "hamwise.toml").read_text())
    site = hamwise.in_memory(settings={"users": shipped["users"]})
    site.learn_all([*((it, "ham") for it in ham), *((it, "spam") for it in spam)])
    return site


def taught(site: Filter, lessons: Iterable[tuple[str, Reading, Label]]) -> Filter:
    """Return a copy of the site, after these users have taught these lessons."""
    site = copy.deepcopy(site)
    for user, own in groupby(sorted(lessons, key=itemgetter(0)), itemgetter(0)):
        site.for_user(user).learn_all(lesson[1:] for lesson in own)
    return site


def judged(site: Filter, mail: list[Reading], user: str = "other") -> list[Verdict]:
    return site.for_user(user).classify_all(mail)


def junked(site: Filter, mail: list[Reading], user: str = "other") -> float:
    return 100 * sum(verdict.label == "spam" for verdict in judged(site, mail, user)) / len(mail)


def copy_of(raw: bytes, n: int) -> Reading:
    """Make the copy that another user gets: from another address, and with a name added to its subject."""
    raw = re.sub(rb"(?im)^(from:.*?)[\w.+-]+@[\w.-]+", rb"\1a%d@sender%d.example" % (n, n), raw, count=1)
    raw = re.sub(rb"(?im)^subject:", b"Subject: Marguerite,", raw, count=1)
    return read(re.sub(rb"(?im)^message-id:\s*<", b"Message-ID: <%d." % n, raw, count=1))


def copies(site: Filter, spam: list[bytes]) -> list[str]:
    """One user reports spam that the site missed. Count the copies that are then junked for another."""
    missed = [raw for raw in spam if site.classify(raw).label != "spam"]
    before, after = 0.0, 0.0
    for start in range(0, len(missed), WORST):
        some = missed[start : start + WORST]
        others = [copy_of(raw, n) for n, raw in enumerate(some)]
        before += len(some) * junked(site, others)
        after += len(some) * junked(taught(site, (("one", read(raw), "spam") for raw in some)), others)
    return [str(len(missed)), f"{before / len(missed):.0f}%", f"{after / len(missed):.0f}%"]


def gains(site: Filter, spam: list[Reading], ham: list[Reading], letters: list[Reading]) -> list[str]:
    """Three users each report their own spam. Then all of them, and a fourth, get the same new mail."""
    users, new = ("one", "two", "three"), spam[3 * REPORTS :]
    later = taught(site, ((users[n % 3], it, "spam") for n, it in enumerate(spam[: 3 * REPORTS])))
    before, fourth = junked(site, new), junked(later, new)
    own = sum(junked(later, new, user) for user in users) / 3
    share = f"{(fourth - before) / (own - before):.0%}" if own > before else "no gain"
    lost = (f"{junked(site, good):.1f}% to {junked(later, good):.1f}%" for good in (ham, letters))
    return [*(f"{rate:.0f}%" for rate in (before, own, fourth)), share, *lost]


def harm(site: Filter, lessons: list[Reading], label: Label, mail: dict[Label, list[Reading]]) -> str:
    """One user teaches wrong lessons. Count another's verdicts that get worse, and the copies among them."""
    later, worse, stopped = taught(site, (("careless", it, label) for it in lessons)), 0, 0
    for truth, some in mail.items():
        for before, after in zip(judged(site, some), judged(later, some), strict=True):
            if _RIGHTNESS[truth].index(after.label) < _RIGHTNESS[truth].index(before.label):
                worse += 1
                stopped += after.reason == "reported"
    return f"{100 * worse / sum(map(len, mail.values())):.1f}%" + f" ({stopped} as copies)" * bool(stopped)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of corpora, each with an `index`")
    corpora = parser.parse_args().corpora
    if not all((corpora / name / "index").is_file() for name in NEEDED):
        parser.error(f"{corpora} needs {', '.join(NEEDED)}. See docs/benchmarks.md.")

    def raws(name: str, label: Label, last: int = 300) -> list[bytes]:
        return [
            it.path.read_bytes() for it in [it for it in load(corpora / name) if it.label == label][-last:]
        ]

    def readings(name: str, label: Label) -> list[Reading]:
        return list(map(read, raws(name, label)))

    ham, letters, strangers, old_ham = (readings(name, "ham") for name in NEEDED if name != "list-spam")
    spam, list_spam, old_spam = (readings(name, "spam") for name in ("modern", "list-spam", "spamassassin"))
    own_ham, ham = ham[:SITE_HAM], ham[SITE_HAM:]
    sites = {
        f"{SITE_HAM} ham and 15 spam": trained(own_ham, spam[:15]),
        f"{SITE_HAM} ham alone": trained(own_ham, []),
        f"{SITE_HAM} ham and 60 spam": trained(own_ham, spam[:60]),
        f"{SITE_HAM} ham, and 600 messages of 2003": trained(own_ham + old_ham, old_spam),
        "Only 600 messages of 2003": trained(old_ham, old_spam),
    }
    site, spam = next(iter(sites.values())), spam[60:]

    heading("Spam", "Missed and reported", "Copies junked before", "After")
    for name in ("modern", "list-spam"):
        row(f"`{name}`", *copies(site, raws(name, "spam", 200)))

    columns = ("New spam junked before", "After, for the three", "For a fourth", "Share of the gain")
    heading("The site was taught", "Spam", *columns, "The fourth's ham junked", "Letters junked")
    for name, each in sites.items():
        row(name, "`modern`", *gains(each, spam, ham, letters))
    row(next(iter(sites)), "`list-spam`", *gains(site, list_spam, ham, letters))

    busy = [
        taught(site, ((f"user{n % users}", it, "spam") for n, it in enumerate(spam[: users * REPORTS])))
        for users in (2, 3)
    ]
    heading(f"One user's {WORST} lessons", "Alone", "After two users' true reports", "After three")
    for name, good in (("`modern` ham", ham), ("`letters`", letters), ("`strangers`", strangers)):
        mail: dict[Label, list[Reading]] = {"ham": good[WORST:]}
        row(f"{name} as spam", *(harm(each, good[:WORST], "spam", mail) for each in (site, *busy)))
    mail = {"spam": spam[3 * REPORTS :]}
    row("Reported spam as ham", *(harm(each, spam[:WORST], "ham", mail) for each in (site, *busy)))


if __name__ == "__main__":
    main()
