"""Compare models by what a user can see of them."""

import tempfile
from pathlib import Path

from support.mail import sample

import hamwise
from hamwise.filter import read
from hamwise.values import ENGINES, LABELS, every_token


def lessons(each=40):
    """The first `each` messages of the sample ham, then of the sample spam, with their labels."""
    return [(raw, label) for label in LABELS for raw in sample(label)[:each]]


def tokens(message):
    return every_token(read(message).groups)


def configured(home, settings, user=None):
    """The filter in `home`, with this text as its settings."""
    Path(home).mkdir(exist_ok=True)
    Path(home, "hamwise.toml").write_text(settings)
    return hamwise.open(home, user)


def learned(spam_filter, message):
    return spam_filter.explain(message, top=0).learned


def outward(spam_filter, probes=None, engines=ENGINES):
    """The counts, and each engine's exact scores."""
    status = spam_filter.status()
    probes = list(map(read, probes or sample("new")))
    scores = {e: [v.log_odds for v in spam_filter.classify_all(probes, engine=e)] for e in engines}
    return {"spam": status.spam, "ham": status.ham, "tokens": status.tokens, **scores}


def outward_of(taught, probes=None, engines=ENGINES):
    """That of a rebuilt model that was taught these lessons and nothing else."""
    with tempfile.TemporaryDirectory() as home, hamwise.open(home) as spam_filter:
        spam_filter.learn_all(taught)
        spam_filter.rebuild()
        return outward(spam_filter, probes, engines)
