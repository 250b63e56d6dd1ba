"""What the directives of reStructuredText and MyST hold. Extensions add their own, so one that is
not listed here is judged by its body."""

import re

# Their text may begin on their first line, where others have a title, a version or a signature.
ADMONITIONS = re.compile(
    "attention|caution|danger|epigraph|error|hint|important|note|seealso|tip|warning"
)
_TITLED = re.compile(r"admonition|version\w+|deprecated|topic|sidebar|glossary|only|dropdown")
INCLUDES = re.compile("(literal|md)?include")
_KINDS = {
    "code": r"code(-block|-cell)?|sourcecode|parsed-literal|math|raw|doctest|test\w+|eval-rst"
    "|ipython|jupyter-execute|plot|graphviz|mermaid|uml|productionlist|index|meta|todo|r|python"
    r"|(literal|md)?include",
    "table": r"(list-|csv-|flat-)?table|autosummary",
    "contents": "contents|toctree",
    "caption": "figure(-md)?|image",
    "references": "bibliography",
}
_SENTENCE_END = re.compile(r"\s\S*[\w`*)\]][.!?](?:$|\s+[A-Z])|[a-z] \w+ \w+:$", re.MULTILINE)
_NAMING = re.compile(r"[~!]?(?P<title>.+?)(?:\s*<[^<>]+>)?", re.DOTALL)


def non_prose_kind(name: str, body: str) -> str | None:
    """None if the directive's body is prose."""
    for kind, names in _KINDS.items():
        if re.fullmatch(names, name):
            return kind
    is_prose = ADMONITIONS.fullmatch(name) or _TITLED.fullmatch(name) or _SENTENCE_END.search(body)
    return None if is_prose else "code"


def shown_of_role(content: str) -> tuple[int, int]:
    """Which part of a role's content a reader sees: `Enum` of `~enum.Enum`, and `the guide` of
    `the guide <intro>`."""
    match = _NAMING.fullmatch(content)
    start, end = match.span("title") if match else (0, len(content))
    return max(start, content.rfind(".", 0, end - 1) + 1) if content[:1] == "~" else start, end
