"""Write the results as one HTML page that needs no other file and runs no script."""

from base64 import b64encode
from collections.abc import Sequence

from hamwise.errors import missing_extra
from hamwise.evaluation import wording
from hamwise.evaluation.results import Result
from hamwise.settings import Settings
from hamwise.wording import printable

try:
    import jinja2

    from hamwise.evaluation import plots
except ImportError as error:
    raise missing_extra("--report", "report") from error


def page(results: Sequence[Result], settings: Settings) -> str:
    """Return the HTML of the report, with its plots embedded."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("hamwise.evaluation", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("report.html").render(
        results=results,
        settings=settings,
        wording=wording,
        printable=printable,
        colours=plots.ENGINE_COLOURS,
        plots={name: b64encode(svg).decode() for name, svg in plots.draw(results).items()},
    )
