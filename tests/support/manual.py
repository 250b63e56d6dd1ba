"""The pages of the manual, for tests that hold them to the code."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def python_under(page, *headings):
    """The Python snippets of these sections, joined."""
    sections = re.split(r"^## ", (DOCS / page).read_text("utf-8"), flags=re.MULTILINE)
    by_heading = {section.partition("\n")[0]: section for section in sections}
    text = "".join(by_heading[heading] for heading in headings)
    return "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
