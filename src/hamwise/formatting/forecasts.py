"""Forecasts of the levels in words and as JSON, the same for the terminal and the pages."""

from hamwise.engines.forecast import Share
from hamwise.verdict.levels import Forecast, Outlook

_RAREST = 10_000  # a loss is never promised to be rarer than one in so many

_STEPS = {
    "ham": "more good mail would help most",
    "spam": "more spam would help most",
    "suspects": "settling the suspect lessons would help most",
    "corrections": "correcting its mistakes will help most",
}


def one_in(share: float) -> str:
    """Write a small share with one significant figure: 0.0013 is `1 in 800`."""
    return f"1 in {float(f'{min(1 / max(share, 1e-9), _RAREST):.1g}'):,.0f}"


def ham_lost(share: Share) -> str:
    return f"{'under' if share.likely < 1 / _RAREST else 'about'} {one_in(share.likely)}"


def ham_lost_range(share: Share) -> str:
    if share.low < 1 / _RAREST:
        return f"at most {one_in(share.high)}"
    return f"{one_in(share.low)} to {one_in(share.high)}"


def spam_junked_range(share: Share) -> str:
    return f"{share.low:.0%} to {share.high:.0%}"


def expectation(outlook: Outlook) -> str:
    """Say in one sentence what to expect, and what would help most."""
    step = _STEPS[outlook.best_step]
    if outlook.best_step == "ham" and outlook.missing_ham:
        step = f"good mail such as {outlook.missing_ham[0]} would help most"
    if not outlook.is_trained:
        return f"There are too few lessons for a forecast; {step}."
    if outlook.engine != "tuned":
        return f"The {outlook.engine} engine makes no forecast, but `hamwise evaluate` measures it; {step}."
    if not (forecast := outlook.in_force):
        return f"There is no forecast yet, and `hamwise tune` says why not; {step}."
    return (
        f"Expect about {forecast.spam_junked.likely:.0%} of spam to be junked, "
        f"and {ham_lost(forecast.ham_lost)} good messages with it; {step}."
    )


def forecast_record(forecast: Forecast, outlook: Outlook) -> dict[str, object]:
    """Shares are in per cent, as in the JSON of `evaluate`."""
    record: dict[str, object] = {
        "level": forecast.level,
        "in_force": forecast.level == outlook.level,
        "spam_cutoff": forecast.spam_cutoff,
    }
    for name, share in (("spam_junked", forecast.spam_junked), ("ham_lost", forecast.ham_lost)):
        record[f"{name}_percent"] = 100 * share.likely
        record[f"{name}_percent_interval"] = [100 * share.low, 100 * share.high]
    return record | {
        "spam_unsure_percent": 100 * forecast.spam_unsure,
        "ham_unsure_percent": 100 * forecast.ham_unsure,
        "spam": outlook.held_out_spam,
        "ham": outlook.held_out_ham,
    }
