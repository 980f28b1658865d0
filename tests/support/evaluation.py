"""Made-up mail and verdicts for the tests of `evaluate`."""

from support import mail

from hamwise.engines.chain import log_r0, probability
from hamwise.engines.cutoffs import Cutoffs
from hamwise.evaluation.trial import Judged
from hamwise.values import Verdict


def write_index(folder, pairs=40):
    """The sample's ham and spam by turns, each in a file of its own. Returns the index's path."""
    (folder / "my mail").mkdir(parents=True)
    lines = []
    for number in range(pairs):
        for label in ("ham", "spam"):
            (folder / f"my mail/{label} {number}.eml").write_bytes(mail.sample(label)[number])
            lines.append(f"{label} my mail/{label} {number}.eml\n")
    (folder / "index").write_text("".join(lines))
    return folder / "index"


def judged(label, log_odds, *, trained=True, source="a.eml", subject=""):
    """A message that got this score under cut-offs of 0.2 and 0.99."""
    cutoff = -log_r0(0.99)
    cutoffs = Cutoffs(-log_r0(0.2), cutoff)
    called, reason = (cutoffs.outcome(log_odds), "model") if trained else ("unsure", "untrained")
    verdict = Verdict(called, probability(log_odds), log_odds, reason, "tuned", "", cutoff, cutoffs.ham)
    return Judged(source, subject, label, False, [verdict])
