"""Rendering self-contained HTML pages. A page's template extends `base.html`."""

import math
import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from cohpipe.version import __version__

# Written as references: a browser would turn a raw CR into LF, and a terminal that shows the
# file would obey a raw escape.
_CONTROL = re.compile(r"[\x01-\x08\x0b-\x1f\x7f]")
_UNWRITABLE = re.compile("[\x00\ud800-\udfff]")  # HTML has no way to hold these


def render(template: str, **values: object) -> str:
    """Fill a template from `templates/`. Every value is escaped, unless it is `Markup`."""
    return _environment().get_template(template).render(version=__version__, **values)


def number(value: float | None, digits: int = 2) -> str:
    """A figure with a true minus sign, or a dash where it is undefined."""
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:z.{digits}f}".replace("-", "−")


def percent(share: float | None, digits: int = 0) -> str:
    if share is None or not math.isfinite(share):
        return number(None)
    return f"{number(100 * share, digits)}%"


def _as_text(value: object) -> object:
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    escaped = str(escape(_UNWRITABLE.sub("\ufffd", value)))
    return Markup(_CONTROL.sub(lambda match: f"&#{ord(match[0])};", escaped))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cohpipe.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent)
    return environment
