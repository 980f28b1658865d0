"""Values as JSON objects. The command line and the HTTP API both answer in these."""

from typing import TYPE_CHECKING

from hamwise.values import Explanation, Status, Verdict

if TYPE_CHECKING:
    from hamwise.verdict.levels import Outlook

Record = dict[str, object]


def verdict_record(verdict: Verdict, source: str) -> Record:
    return {
        "source": source,
        "id": verdict.id,
        "verdict": verdict.label,
        "reason": verdict.reason,
        "probability": verdict.probability,
        "log_odds": verdict.log_odds,
        "engine": verdict.engine,
    }


def explanation_record(explanation: Explanation, source: str, teacher: str = "") -> Record:
    from hamwise.formatting.summary import summary  # `classify` is spared this import

    plain = ("log_r0", "log_rest", "rest", "adjustments", "learned", "notes")
    return {
        **verdict_record(explanation.verdict, source),
        "summary": summary(explanation, teacher),
        "signs": [sign._asdict() for sign in explanation.signs],
        "clues": [clue._asdict() for clue in explanation.clues],
        **{name: getattr(explanation, name) for name in plain},
    }


def status_record(status: Status, outlook: "Outlook") -> Record:
    from hamwise.formatting.forecasts import expectation  # `classify` is spared this import

    extras = {"level": outlook.level, "expectation": expectation(outlook), "suspects": outlook.suspects}
    return status._asdict() | extras
