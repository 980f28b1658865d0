"""What two other filters do with new spam and with strangers' mail, in the new homes of `first_weeks.py`.

bogofilter has its default settings and the lessons of each home of `modern`. SpamAssassin has its stock
rules, no lessons and no network, so only the mail that it judges differs from row to row. It would catch more
with its blocklists. Figures are per cent junked, and means over the homes.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from corpus import Mail, bogofilter_labels, corpora_folder, heading, listing, load, row, train_bogofilter
from first_weeks import USUAL, windows

LETTERS_SET_ASIDE = 20  # hamwise's own figures teach these in one run, and judge the rest

# One process reads all the mail, as the command takes a second to load its rules for each message.
_SPAMASSASSIN = r"""
use Mail::SpamAssassin;
my $filter = Mail::SpamAssassin->new(
    {local_tests_only => 1, dont_copy_prefs => 1, post_config_text => "use_bayes 0\n"});
while (my $path = <STDIN>) {
    chomp $path;
    open my $file, "<:raw", $path or die "$path: $!";
    my $message = $filter->parse($file);
    my $status = $filter->check($message);
    print $status->is_spam ? "spam\n" : "ham\n";
    $status->finish;
    $message->finish;
}
"""


def spamassassin_labels(mail: list[Mail]) -> dict[Mail, str]:
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            ["perl", "-e", _SPAMASSASSIN],
            input=listing(mail),
            stdout=subprocess.PIPE,
            env={"HOME": home, "PATH": os.environ["PATH"]},
            check=True,
        )
    return dict(zip(mail, done.stdout.decode().split(), strict=True))


def junked(labels: Iterable[str]) -> float:
    return 100 * mean(label == "spam" for label in labels)


def main(folder: Path) -> None:
    others = [load(folder / name) for name in ("list-spam", "strangers", "letters")]
    del others[-1][:LETTERS_SET_ASIDE]
    by_rules = spamassassin_labels(sum(others, load(folder / "modern")))
    heading(
        "Filter", "Spam taught", "`modern` spam", "`modern` ham", "`list-spam`", "`strangers`", "`letters`"
    )
    for hams, spams in USUAL:
        rows: dict[str, list[list[float]]] = {"bogofilter": [], "SpamAssassin": []}
        for window in windows(folder, "modern", hams, spams):
            groups = [window.spam, window.ham, *others]
            with tempfile.TemporaryDirectory() as home:
                train_bogofilter(Path(home), window.taught)
                rows["bogofilter"].append([junked(bogofilter_labels(Path(home), group)) for group in groups])
            rows["SpamAssassin"].append([junked(by_rules[each] for each in group) for group in groups])
        for name, table in rows.items():
            row(name, spams, *(f"{mean(column):.1f}" for column in zip(*table, strict=True)))


if __name__ == "__main__":
    main(corpora_folder(__doc__))
