"""1-ROCA% of each engine and of bogofilter, and whether probabilities mean what they say."""

import json
import subprocess
import tempfile
from pathlib import Path

from corpus import CORPORA, HAMWISE, Mail, bogofilter, calibration, corpora_folder, heading, load, row

from hamwise.engines.chain import probability
from hamwise.evaluation.measures import one_minus_roca_estimate
from hamwise.values import ENGINES, Label

_ERROR = "one_minus_roca_percent"


def evaluate(index: Path, scratch: Path, *flags: str) -> dict:
    command = [HAMWISE, "--home", str(scratch), "evaluate", "--json", "--index", str(index), *flags]
    result: dict = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return result


def replay_bogofilter(mail: list[Mail], home: Path) -> list[float]:
    """Return its 1-ROCA% and the ends of the 95% interval."""
    scores: dict[str, list[float]] = {"spam": [], "ham": []}
    for number, (label, path) in enumerate(mail):
        raw = path.read_bytes()
        # It refuses to judge before its first lesson. That one message gets even odds, as from hamwise.
        scores[label].append(float(bogofilter(home, "-TT", input=raw)) if number else 0.5)
        bogofilter(home, "-s" if label == "spam" else "-n", input=raw)
    return [100 * share for share in one_minus_roca_estimate(scores["spam"], scores["ham"])]


def main() -> None:
    folder = corpora_folder(__doc__)
    judged: dict[str, list[tuple[Label, float]]] = {}
    outcomes = {}
    heading("1-ROCA%", *ENGINES, "bogofilter")
    for name in CORPORA:
        with tempfile.TemporaryDirectory() as directory:
            scratch, index, mail = Path(directory), folder / name / "index", load(folder / name)
            outcomes[name] = evaluate(index, scratch, "--scores", str(scratch / "scores"))
            others = [evaluate(index, scratch, "--engine", engine) for engine in ENGINES[1:]]
            errors = [[result[_ERROR], *result[_ERROR + "_interval"]] for result in (outcomes[name], *others)]
            errors.append(replay_bogofilter(mail, scratch / "bogofilter"))
            row(name, *(f"{error:#.3g} ({low:#.2g}–{high:#.2g})" for error, low, high in errors))
            scores = map(float, (scratch / "scores").read_text().split()[1::2])
            judged[name] = [(each.label, probability(x)) for each, x in zip(mail, scores, strict=True)]

    keys = ("ham", "ham_lost", "ham_unsure", "spam", "spam_missed", "spam_unsure", "untrained")
    heading("tuned", *(key.replace("_", " ").capitalize() for key in keys))
    for name, result in outcomes.items():
        row(name, *(f"{result[key]:,}" for key in keys))
    calibration(judged)


if __name__ == "__main__":
    main()
