"""The manual's table of rules is the code's."""

from pathlib import Path

from hamwise.verdict.rules import RULES

MANUAL = Path(__file__).parents[2] / "docs/own-mailbox.md"


def table():
    results = {"untrained": "unsure", "model": "By the cut-offs"}
    rows = [
        f"| `{rule.name}`{' *' * rule.only_corrects} | {rule.when} | {rule.result or results[rule.name]} |"
        for rule in RULES
    ]
    return "\n".join(["| Rule | When | Verdict |", "|---|---|---|", *rows])


def test_the_manual_shows_every_rule_in_order():
    assert f"\n\n{table()}\n\n" in MANUAL.read_text(encoding="utf-8"), table()
