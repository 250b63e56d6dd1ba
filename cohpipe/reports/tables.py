"""One table as text, Markdown, LaTeX or CSV."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cohpipe.reports.rows import plain, render_rows

Format = Literal["text", "markdown", "latex", "csv"]

UNDEFINED = "-"

# Markup, entities, strikethrough and mathematics; a heading or a quotation; a bare address.
_MARKDOWN = re.compile(r"[\\|*_`<\[&~$]|^[#>]|:(?=//)|(?<=www)\.")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


@dataclass(frozen=True)
class Table:
    """The first column names the row; the others are aligned right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    notes: Sequence[str] = ()

    def render(self, form: Format = "text") -> str:
        grid = [[" ".join(plain(c).split()) for c in row] for row in (self.header, *self.rows)]
        title, notes = plain(self.title), [plain(note) for note in self.notes]
        if form == "csv":
            return self._csv(grid, " ".join([title, *notes]).strip())
        if form == "latex":
            return _latex(grid, " ".join([title, *notes]).strip())
        if form == "markdown":
            cells = [[_markdown(cell) for cell in row] for row in grid]
            cells.insert(1, ["---", *["---:"] * (len(self.header) - 1)])
            body = "\n".join(f"| {' | '.join(row)} |" for row in cells)
            return "\n\n".join(filter(None, [_markdown(title), body, *map(_markdown, notes)]))
        first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
        lines = [
            "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip()
            for row in grid
        ]
        return "\n".join(filter(None, [title, *lines, *notes]))

    def _csv(self, grid: list[list[str]], about: str) -> str:
        """A CSV has no caption, so the title and the notes go into a last column."""
        rows = [
            dict(zip(grid[0], [row[0], *map(_csv_cell, row[1:])], strict=True)) for row in grid[1:]
        ]
        if about and rows:
            rows[0]["about"] = about
        columns = [*grid[0], *(["about"] if about else [])]
        return render_rows(rows, ".csv", columns).decode("utf-8-sig").rstrip()


def figure(
    mean: float | None, sd: float | None = None, *, percent: bool = False, units: bool = False
) -> str:
    """A mean with its standard deviation in brackets; a dash where it is undefined.

    A figure in the labels' `units` may be of any size, so a small one keeps three digits.
    """
    if mean is None:
        return UNDEFINED
    factor, form = (100, "z.2f") if percent else (1, "z.3f")
    if units and 0 < abs(mean) < 0.001:
        form = ".2e"
    text = f"{mean * factor:{form}}"
    return text if sd is None else f"{text} ({sd * factor:{form}})"


def span(interval: tuple[float, float] | None, *, units: bool = False) -> str:
    if interval is None:
        return UNDEFINED
    return f"[{figure(interval[0], units=units)}, {figure(interval[1], units=units)}]"


def p_value(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    return "<0.001" if p < 0.0005 else f"{p:.3f}"


def setting(value: object) -> str:
    """As `--set` takes it."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return UNDEFINED if value is None else str(value)


def render_tables(tables: Sequence[Table], form: Format = "text") -> str:
    """A CSV has one header, so the tables share it, and each leaves the others' columns empty."""
    if form != "csv":
        return "\n\n".join(table.render(form) for table in tables)
    names = list(dict.fromkeys(name for table in tables for name in table.header[1:]))
    rows = [
        [row[0], *(dict(zip(table.header, row, strict=True)).get(name, "") for name in names)]
        for table in tables
        for row in table.rows
    ]
    title, notes = " ".join(t.title for t in tables), [n for t in tables for n in t.notes]
    return Table(["row", *names], rows, title, notes).render(form)


def _csv_cell(cell: str) -> str:
    """A spreadsheet would run a leading hyphen as a formula, unless a plain number follows."""
    return "" if cell == UNDEFINED else re.sub(r"^-(?=[\d.e-]+ [(\[])", "−", cell)


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(grid: list[list[str]], caption: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\~^<>|&%$#_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), text)

    # The braces keep a leading bracket from being read as an option of the line break.
    header, *rows = (
        "{}" * row[0].startswith("[") + " & ".join(map(escaped, row)) + r" \\" for row in grid
    )
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            r"\begin{tabular}{l" + "r" * (len(grid[0]) - 1) + "}",
            *(r"\hline", header, r"\hline", *rows, r"\hline"),
            r"\end{tabular}",
            rf"\caption{{{escaped(caption)}}}",
            r"\end{table}",
        ]
    )
