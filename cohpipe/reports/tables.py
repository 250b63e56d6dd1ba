"""One table as text, Markdown, LaTeX or CSV."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cohpipe.reports.rows import plain, render_rows

Format = Literal["text", "markdown", "latex", "csv"]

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
            {
                name: float(c) if re.fullmatch(r"-\d+\.\d+", c) else c
                for name, c in zip(grid[0], row, strict=True)
            }
            for row in grid[1:]
        ]
        if about and rows:
            rows[0]["about"] = about
        columns = [*grid[0], *(["about"] if about else [])]
        return render_rows(rows, ".csv", columns).decode("utf-8-sig").rstrip()


def figure(mean: float | None, sd: float | None = None, *, percent: bool = False) -> str:
    """A mean with its standard deviation in brackets; a dash where it is undefined."""
    if mean is None:
        return "-"
    factor, digits = (100, 2) if percent else (1, 3)
    text = f"{mean * factor:z.{digits}f}"
    return text if sd is None else f"{text} ({sd * factor:.{digits}f})"


def _markdown(text: str) -> str:
    return re.sub(r"([\\|*_`<\[])", r"\\\1", text)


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
