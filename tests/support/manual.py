"""The pages of the manual, for tests that hold them to the code. Run it to renew its tables."""

import re
from pathlib import Path

from cohpipe.ready.faults import FAULT_KINDS

DOCS = Path(__file__).parents[2] / "docs"


def python_under(page, *headings):
    """The Python snippets of these sections, joined."""
    sections = re.split(r"^## ", (DOCS / page).read_text("utf-8"), flags=re.MULTILINE)
    by_heading = {section.partition("\n")[0]: section for section in sections}
    text = "".join(by_heading[heading] for heading in headings)
    return "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))


def with_kinds(page):
    """The page, with its table of kinds made anew from their files."""
    rows = ["| shown as | `kind` | part | finds | for example |", "|---|---|---|---|---|"]
    for kind in FAULT_KINDS.values():
        example = re.sub(r"[][]", "**", kind.example)
        rows.append(f"| {kind.title} | `{kind.name}` | {kind.part} | {kind.finds} | {example} |")
    return re.sub(r"\| shown as \|.*\n(?:\|.*\n)*", "\n".join(rows) + "\n", page)


if __name__ == "__main__":
    path = DOCS / "feedback.md"
    path.write_text(with_kinds(path.read_text("utf-8")), "utf-8")
