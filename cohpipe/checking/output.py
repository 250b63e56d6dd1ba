"""A check's result as lines, JSON, GitHub's annotations or SARIF."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import quote

from cohpipe.checking.document import Report
from cohpipe.checking.tree import absolute
from cohpipe.corpora.notices import quoted
from cohpipe.corpora.places import Place
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.ready.faults.base import Kind
from cohpipe.reports.rows import plain
from cohpipe.version import __version__

_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_IN_MESSAGE = {ord(each): f"%{ord(each):02X}" for each in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(each): f"%{ord(each):02X}" for each in ":,"}
# SARIF takes braces for a placeholder, and square brackets for a link.
_IN_SARIF = str.maketrans({"{": "{{", "}": "}}", "[": r"\[", "]": r"\]", "\\": "\\\\"})


@dataclass
class Checked:
    reports: list[Report] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)  # a path, and what went wrong
    files: int = 0
    sentences: int = 0
    sentences_read: int = 0  # those that no earlier check had judged


def as_text(checked: Checked) -> str:
    lines = (f"{e.path}:{_where(e.place)}: {e.kind} {e.message}" for e in checked.reports)
    return "".join(plain(line).replace("\n", r"\n") + "\n" for line in lines)


def as_json(checked: Checked) -> str:
    faults = [
        {"path": each.path, **asdict(each.place)}
        | {k: v for k, v in vars(each).items() if k != "place"}
        for each in checked.reports
    ]
    failures = [{"path": path, "message": message} for path, message in checked.failures]
    counts = {name: getattr(checked, name) for name in ("files", "sentences", "sentences_read")}
    return json.dumps({"faults": faults, "failures": failures, **counts}, indent=2) + "\n"


def as_github(checked: Checked) -> str:
    lines = []
    for each in checked.reports:
        place = each.place
        where = {"line": place.line, "endLine": place.end_line}
        if place.line == place.end_line:
            where = (
                {"line": place.line, "col": place.column} | where | {"endColumn": place.end_column}
            )
        lines.append(_annotation(f"cohpipe ({each.kind})", each.path, where, _with_place(each)))
    return "".join([*lines, *(_annotation("cohpipe", p, {}, why) for p, why in checked.failures)])


def as_sarif(checked: Checked) -> str:
    rules = [_rule(kind) for kind in FAULT_KINDS.values()]
    failures = [{"level": "error", "message": _sarif_text(why)} for _, why in checked.failures]
    run = {
        "tool": {"driver": {"name": "cohpipe", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures}
        ],
        "columnKind": "unicodeCodePoints",
        "results": [_result(each) for each in checked.reports],
    }
    return (
        json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"
    )


OUTPUTS: dict[str, Callable[[Checked], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
}


def _where(place: Place) -> str:
    if place.line:
        return f"{place.line}:{place.column}"
    if place.page:
        return f"page {place.page}"
    under = f" under {quoted(place.heading)}" if place.heading else ""
    return f"paragraph {place.paragraph}{under}"


def _with_place(report: Report) -> str:
    """For the formats that know only lines."""
    return report.message if report.place.line else f"{_where(report.place)}: {report.message}"


def _in_repository(path: str) -> Path:
    """GitHub finds a file by its path from the folder in which a job runs."""
    whole = absolute(Path(path))
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole


def _annotation(title: str, path: str, where: dict[str, int | None], message: str) -> str:
    given = {"title": title, "file": _in_repository(path).as_posix(), **where}
    pairs = (f"{k}={plain(str(v).translate(_IN_PROPERTY))}" for k, v in given.items() if v)
    return f"::error {','.join(pairs)}::{plain(message.translate(_IN_MESSAGE))}\n"


def _rule(kind: Kind) -> dict[str, object]:
    finds = f"Finds {kind.finds}."
    example = re.sub(r"\[(.*)\]", r"*\1*", kind.example)
    return {
        "id": kind.name,
        "shortDescription": {"text": kind.title},
        "fullDescription": {"text": finds},
        "help": {"text": f"{finds} For example: {example}"},
    }


def _result(report: Report) -> dict[str, object]:
    place, path = report.place, _in_repository(report.path)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    # GitHub needs a region, so a file without lines gets its first.
    region = {
        "startLine": place.line or 1,
        "startColumn": place.column or 1,
        "endLine": place.end_line or 1,
        "endColumn": place.end_column or 1,
    }
    return {
        "ruleId": report.kind,
        "level": "warning",
        "message": _sarif_text(_with_place(report)),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }


def _sarif_text(text: str) -> dict[str, str]:
    return {"text": plain(text).translate(_IN_SARIF)}
