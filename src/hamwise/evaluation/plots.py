"""Draw the report's four plots, as SVG."""

import io
from collections.abc import Sequence

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from hamwise.evaluation import curves
from hamwise.evaluation.results import Result
from hamwise.evaluation.wording import percent

# Okabe and Ito's colours, which colour-blind readers can tell apart.
ENGINE_COLOURS = {"tuned": "#007a5a", "bernoulli": "#cc79a7", "spamstamp": "#e69f00"}
_HAM, _SPAM, _GUIDE = "#0072b2", "#d55e00", "#6b7480"
_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#b8bfc9",
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": "#e9ecf0",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "svg.hashsalt": "hamwise",  # the same results give the same file
    "text.color": "#1d2530",
    "xtick.color": "#4b5563",
    "ytick.color": "#4b5563",
}
_INCHES = (5.2, 3.9)  # the width and height of each plot
_ROUND_STEPS = (1, 2, 5, 10)  # ticks are these multiples of a power of ten apart
_BINS = 50  # bars in a histogram of scores
_OUTLIERS = 0.02  # the share of scores at each end that joins the last bar, or the rest would be squeezed
_TAILS = (1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1)  # ticks at each end of a logit axis
_LOGIT_TICKS = (*_TAILS, 0.5, *(1 - tail for tail in reversed(_TAILS)))
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:g}%")


def draw(results: Sequence[Result]) -> dict[str, bytes]:
    """Return the SVG of each plot, by its name."""
    with style.context(["default", _STYLE]):
        figures = {
            "roc": _roc(results),
            "learning": _learning(results),
            "scores": _histograms(results),
            "calibration": _calibration(results),
        }
        return {name: _svg(figure) for name, figure in figures.items()}


def _roc(results: Sequence[Result]) -> Figure:
    figure, axes = _figure("Ham lost", "Spam caught")
    # Logit axes have no 0% or 100%, so those are drawn at half a message from them.
    least_ham, least_spam = (0.5 / (rate.total + 1) for rate in (results[0].ham_lost, results[0].spam_missed))
    for result in results:
        lost, caught = zip(*curves.roc(result.scores), strict=True)
        axes.plot(
            [min(max(share, least_ham), 1 - least_ham) for share in lost],
            [min(max(share, least_spam), 1 - least_spam) for share in caught],
            color=ENGINE_COLOURS[result.engine],
            label=f"{result.engine}: 1-ROCA {percent(result.one_minus_roca.share)}",
        )
    axes.set(xscale="logit", yscale="logit")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(FixedLocator(_LOGIT_TICKS))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(_PERCENT)
    axes.set(xlim=(0.8 * least_ham, 0.7), ylim=(min(0.1, least_spam * 10), 1 - 0.8 * least_spam))
    axes.legend(loc="lower right")
    return figure


def _learning(results: Sequence[Result]) -> Figure:
    figure, axes = _figure("Messages judged", "1-ROCA so far")
    every: list[float] = []
    for result in results:
        judged, shares = zip(*curves.learning(result.scores), strict=True)
        axes.plot(judged, shares, ".-", color=ENGINE_COLOURS[result.engine], label=result.engine)
        every += shares
    if 0 < 5 * min(every) < max(every):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        axes.set_ylim(bottom=0)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=_ROUND_STEPS, integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(_PERCENT)
    axes.legend(loc="upper right")
    return figure


def _histograms(results: Sequence[Result]) -> Figure:
    figure = Figure(_INCHES, layout="constrained")
    for row, result in enumerate(results, 1):
        axes = figure.add_subplot(len(results), 1, row, ylabel="Messages")
        ranked, cutoffs = sorted(score for _, score in result.scores), result.last_cutoffs
        beyond = int(_OUTLIERS * len(ranked))
        low, high = min(ranked[beyond], cutoffs[0] - 1), max(ranked[-1 - beyond], cutoffs[1] + 1)
        groups = zip(("spam", "ham"), (_SPAM, _HAM), curves.by_label(result.scores), strict=True)
        for label, colour, scores in groups:
            within = [min(max(score, low), high) for score in scores]
            axes.hist(
                within, _BINS, range=(low, high), histtype="stepfilled", color=colour, alpha=0.6, label=label
            )
        for cutoff in cutoffs:
            axes.axvline(cutoff, color=_GUIDE, linestyle="--", linewidth=0.9)
        axes.yaxis.set_major_locator(MaxNLocator("auto", steps=_ROUND_STEPS, integer=True))
        axes.set_title(result.engine, loc="left", fontsize=9)
    axes.set_xlabel("Log-odds of spam")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="upper right", ncols=2, borderaxespad=0, reverse=True
    )
    return figure


def _calibration(results: Sequence[Result]) -> Figure:
    figure, axes = _figure("Probability given", "Share that was spam")
    axes.plot((0, 1), (0, 1), color=_GUIDE, linestyle="--", linewidth=0.9)
    for result in results:
        bands, colour = curves.calibration(result.scores), ENGINE_COLOURS[result.engine]
        promised = [band.promised for band in bands]
        shares, lows, highs = zip(*(band.spam.estimate for band in bands), strict=True)
        axes.vlines(promised, lows, highs, color=colour, alpha=0.4, linewidth=1.2)
        axes.plot(promised, shares, "o-", color=colour, markersize=4, label=result.engine)
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.yaxis.set_major_formatter(_PERCENT)
    axes.legend(loc="lower right")
    return figure


def _figure(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(_INCHES, layout="constrained")
    return figure, figure.add_subplot(xlabel=across, ylabel=up)


def _svg(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return image.getvalue()
