"""The default engine's scores and the tokens, as released. Run this file to print `pinned.json`."""

import hashlib
import json
from pathlib import Path

import pytest

import hamwise
from hamwise import mailboxes
from hamwise.filter import read
from hamwise.tokens import TOKENIZER_VERSION

SAMPLE = Path(hamwise.__file__).parent / "sample"
PINNED = json.loads(Path(__file__).with_name("pinned.json").read_text())
TEXTS = ("WIN £900 now! Call 0906 170 1461", "see you at noon, www.example.org")


def sample(name):
    return [entry.raw for entry in mailboxes.read([str(SAMPLE / f"{name}.mbox")])]


def token_digest():
    """One digest of the tokens of the sample mail, the hard cases among the fixtures, and some texts."""
    hard = sorted((Path(__file__).parents[1] / "fixtures").glob("reading/*.eml"))
    assert len(hard) >= 14
    messages = [*sample("ham"), *sample("spam"), *map(Path.read_bytes, hard), *map(hamwise.Text, TEXTS)]
    return hashlib.sha256(json.dumps([read(message).groups for message in messages]).encode()).hexdigest()


def scores():
    """The log-odds of the new sample mail and the cut-offs: after training, a correction, and a user's."""
    spam_filter, found = hamwise.in_memory(), []
    spam_filter.learn_all((raw, label) for label in ("ham", "spam") for raw in sample(label))
    for teacher, lesson in ((spam_filter, None), (spam_filter, 3), (spam_filter.for_user("ann"), 5)):
        if lesson:
            teacher.learn(sample("new")[lesson], "spam")
        verdicts = teacher.classify_all(sample("new"))
        found.append([verdicts[0].ham_cutoff, verdicts[0].cutoff, *(v.log_odds for v in verdicts)])
    return found


def test_the_tokens_do_not_change_without_the_tokenizer_version():
    assert PINNED["tokens"].get(str(TOKENIZER_VERSION)) == token_digest(), (
        "Raise TOKENIZER_VERSION, and add its digest to pinned.json. Never change a released version's."
    )


def test_the_default_engine_gives_the_pinned_scores():
    assert scores() == [pytest.approx(row, abs=1e-4) for row in PINNED["scores"]]


if __name__ == "__main__":
    tokens = PINNED["tokens"] | {str(TOKENIZER_VERSION): token_digest()}
    rows = ",\n".join(f"  {[round(score, 5) for score in row]}" for row in scores())
    print(f'{{"tokens": {json.dumps(tokens)}, "scores": [\n{rows}\n]}}')
