"""What column names and cells mean, however they are spelled."""

import re
import unicodedata

from cohpipe.corpora.corpus import CorpusSpec

TEXT_NAMES = frozenset({
    "text", "texts", "fulltext", "essay", "essays", "essaytext", "document", "body", "content",
    "response", "answer", "story", "article", "passage",
})  # fmt: skip
LABEL_NAMES = frozenset({"label", "labels", "score", "scores", "rating", "target", "gold"})
ID_NAMES = frozenset(
    {"id", "textid", "essayid", "docid", "documentid", "storyid", "customid", "filename"}
)

_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_MARK = re.compile(r"(\S+?) ?(?:(?:/|out of|of) ?(\S+?)|(%)|pts?|points?|marks?)", re.IGNORECASE)
_LARGEST = 1e15
_NO_VALUE = frozenset({
    "", "na", "n/a", "<na>", "nan", "null",
    "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",
})  # fmt: skip
_NO_NUMBER = frozenset({"none", "missing", "n.a.", "-", "--", "–", "—", "?", "."})


def name_key(name: str) -> str:
    """`Full Text`, `full_text` and `fullText` are one name."""
    return "".join(c for c in unicodedata.normalize("NFKC", name).casefold() if c.isalnum())


def name_words(name: str) -> set[str]:
    return set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def asked_names(spec: CorpusSpec) -> frozenset[str]:
    flags = (spec.text_column, spec.label_column, spec.id_column, spec.group_column, spec.fold_by)
    names = (*flags, spec.split_column, *spec.rater_columns)
    return frozenset(name_key(name) for name in names if name) - {""}


def expected_names(spec: CorpusSpec) -> frozenset[str]:
    """The names that give a header away: the usual ones, and those in the flags."""
    return TEXT_NAMES | LABEL_NAMES | ID_NAMES | asked_names(spec)


def tidy(cell: str) -> str:
    """A short value, such as a label or a group, without the differences that nobody sees."""
    return " ".join(unicodedata.normalize("NFC", cell).strip("\0\ufeff\u200b").split())


def number(cell: str) -> float | None:
    """The value of a cell that is a finite number, with a decimal point or comma."""
    if len(cell) > 64:
        return None
    written = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if not _NUMBER.fullmatch(written):
        return None
    value = float(written.replace(",", "."))
    return value + 0.0 if abs(value) < _LARGEST else None  # adding zero turns -0.0 into 0.0


def mark(cell: str) -> tuple[str, float | None] | None:
    """The number in a mark such as `3 / 5`, `80%` or `4 points`, and the most that it can be."""
    match = _MARK.fullmatch(cell) if len(cell) <= 64 else None
    if not match or number(match[1]) is None:
        return None
    top = 100 if match[3] else number(match[2] or "")
    return None if match[2] and not top else (match[1], top)


def is_score(cell: str) -> bool:
    return number(cell) is not None or mark(cell.strip()) is not None


def number_text(value: float) -> str:
    return f"{value:.15g}"


def means_no_value(cell: str) -> bool:
    return cell.casefold() in _NO_VALUE


def means_no_number(cell: str) -> bool:
    """Among numbers these are blanks too, although "none" or "-" can be a class among words."""
    return means_no_value(cell) or cell.casefold() in _NO_NUMBER
