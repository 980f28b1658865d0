import pytest
from support import mail

from hamwise.formatting.explanation_steps import EVERY_CLUE, steps
from hamwise.values import ENGINES


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("top", [0, 5])
def test_the_steps_add_up_to_the_verdict(trained, engine, top):
    for raw in mail.sample("new"):
        explanation = trained.explain(raw, engine=engine, top=EVERY_CLUE)
        taken = steps(explanation, top)
        assert sum(bool(step.clue) for step in taken) == top
        assert taken[-1].log_odds == pytest.approx(explanation.verdict.log_odds)


def test_weaker_clues_are_summed_by_topic_and_words_are_named(trained):
    taken = steps(trained.explain(mail.clear_spam(), top=EVERY_CLUE), 0)
    sums = {step.name.split()[-1]: step for step in taken if "weaker" in step.name}
    assert set(sums) >= {"words", "links", "sender", "route"}
    assert "dear" in sums["words"].examples
