"""Rendering self-contained HTML pages. A page's template extends `base.html`."""

import math
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from cohpipe.version import __version__

METRIC_TITLES = {
    "pearson": "Pearson r",
    "rmse": "RMSE",
    "qwk": "QWK",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
}

# One visible character for each that a page cannot show or that a terminal would obey, so that
# offsets into a text still hold. A browser would turn a raw CR into LF.
_VISIBLE = {code: chr(0x2400 + code) for code in range(1, 32) if chr(code) not in "\t\n"}
_VISIBLE |= dict.fromkeys([0, *range(0x7F, 0xA0), *range(0xD800, 0xE000)], "\ufffd")
_VISIBLE |= dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd")  # overrides
_VISIBLE[ord("\r")] = "&#13;"


def render(template: str, **values: object) -> str:
    """Fill a template from `templates/`. Every value is escaped, unless it is `Markup`."""
    page = _environment().get_template(template).render(version=__version__, **values)
    return page.translate(_VISIBLE)


def number(value: float | None, digits: int = 2) -> str:
    """A figure with a true minus sign, or a dash where it is undefined."""
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:z.{digits}f}".replace("-", "−")


def percent(share: float | None, digits: int = 0) -> str:
    if share is None or not math.isfinite(share):
        return number(None)
    return f"{number(100 * share, digits)}%"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cohpipe.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent)
    environment.globals.update(metric_titles=METRIC_TITLES)
    return environment
