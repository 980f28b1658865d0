"""Values as JSON objects. The command line and the HTTP API both answer in these."""

from hamwise.values import Explanation, Verdict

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


def explanation_record(explanation: Explanation, source: str) -> Record:
    details = explanation._asdict()
    del details["verdict"]
    clues = [clue._asdict() for clue in explanation.clues]
    return {**verdict_record(explanation.verdict, source), **details, "clues": clues}
