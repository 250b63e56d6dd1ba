"""Which column holds what: as the flags say, or guessed when one candidate stands out."""

import shlex
from dataclasses import dataclass, replace
from difflib import get_close_matches
from statistics import fmean

from cohpipe.corpora import cells, chats
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.notices import listed, log, quoted
from cohpipe.corpora.raw import RawTable
from cohpipe.errors import CohpipeError

_SAMPLE_ROWS = 500
_LABEL_WORDS = cells.LABEL_NAMES | {"coherence", "cohesion", "quality"}
_NOT_LABELS = frozenset({
    "id", "index", "unnamed", "column", "row", "no", "nr", "number", "num", "count", "length",
    "words", "name", "title", "file", "author", "student", "writer", "school", "prompt", "topic",
    "task", "domain", "genre", "group", "source", "model", "split", "set", "part", "fold", "date",
    "time", "year", "age", "gender", "sex", "language", "lang", "notes", "comment", "comments",
    "folder", "timestamp",
})  # fmt: skip


@dataclass(frozen=True)
class Roles:
    text: str
    label: str | None
    id: str | None
    group: str | None
    fold_by: str | None
    split: str | None
    raters: tuple[str, ...]


def with_columns_of(like: CorpusSpec, spec: CorpusSpec, table: RawTable) -> CorpusSpec:
    """`spec` with the flags that it leaves out taken from `like`, where the table fits them."""

    def taken(own: str | None, other: str | None) -> str | None:
        return own or (match_column(table.columns, other) if other else None)

    raters = () if spec.label_column else like.rater_columns
    fitting = raters if all(match_column(table.columns, name) for name in raters) else ()
    label = taken(spec.label_column, None if spec.rater_columns else like.label_column)
    if fitting or (label and label == taken(None, like.label_column)):
        spec = replace(
            spec,
            task=spec.task or like.task,
            label_order=spec.label_order or like.label_order,
            scale=spec.scale or like.scale,
        )
    return replace(
        spec,
        text_column=taken(spec.text_column, like.text_column),
        label_column=label,
        id_column=taken(spec.id_column, like.id_column),
        group_column=taken(spec.group_column, like.group_column),
        rater_columns=spec.rater_columns or fitting,
        missing_labels=spec.missing_labels or like.missing_labels,
        message=spec.message or like.message,
    )


def choose_roles(
    table: RawTable, spec: CorpusSpec, *, need_labels: bool, for_scoring: bool
) -> Roles:
    def asked(name: str | None, flag: str) -> str | None:
        return find_column(table, name, flag) if name else None

    text = asked(spec.text_column, "--text-column")
    label = asked(spec.label_column, "--label-column")
    id_ = asked(spec.id_column, "--id-column")
    group = asked(spec.group_column, "--group-column")
    fold_by = asked(spec.fold_by, "--fold-by")
    split = asked(spec.split_column, "--split-column")
    raters = tuple(find_column(table, name, "--rater-columns") for name in spec.rater_columns)
    if text is not None and text == label:
        raise CohpipeError(
            f"{table.name}: column {quoted(text)} cannot be both the text and the label. "
            "Change --text-column or --label-column."
        )

    guesses: dict[str, str | None] = {}
    free = [column for column in table.columns if column not in (text, label, id_, *raters)]
    if text is None:
        text = guesses["text"] = _guess_text(table, free)
    free = [column for column in free if column not in (text, group, split)]
    if id_ is None:
        id_ = guesses["id"] = _guess_id(table, free)
    if label is None and not raters:
        free = [column for column in free if column not in (id_, fold_by)]
        by_name_only = for_scoring and not spec.scores
        label = guesses["label"] = _guess_label(table, free, by_name_only=by_name_only)
        if label is None and need_labels:
            raise _no_label_column(table, free)
        if label is None and not for_scoring and (maybe := _label_like(table, free)):
            log.info(
                "%s is read without labels. To use one of %s, give --label-column.",
                table.name,
                listed(maybe),
            )
    said = [f"{role} {quoted(column)}" for role, column in guesses.items() if column]
    if said and not table.made_up:
        log.info("Guessed the columns of %s: %s.", table.name, ", ".join(said))
    return Roles(text, label, id_, group, fold_by, split, raters)


def match_column(columns: tuple[str, ...], name: str) -> str | None:
    """The column of that name, or the only one that differs in case, spaces or punctuation."""
    if name in columns:
        return name
    alike = [column for column in columns if cells.name_key(column) == cells.name_key(name) != ""]
    return alike[0] if len(alike) == 1 else None


def find_column(table: RawTable, name: str, flag: str) -> str:
    if (column := match_column(table.columns, name)) is not None:
        return column
    likely = _label_like(table, list(table.columns)) if flag == "--label-column" else []
    example = get_close_matches(name, table.columns, n=1) or likely
    raise CohpipeError(
        f"{table.name} has no column {quoted(name)}. {_choose(table, flag, example)}"
    )


def _choose(table: RawTable, flag: str, examples: list[str]) -> str:
    example = (
        f", for example {flag} {shlex.quote(quoted(examples[0], 999)[1:-1])}" if examples else ""
    )
    return f"Its columns: {listed(table.columns, 40)}.\nChoose one with {flag}{example}."


def _values(table: RawTable, column: str) -> list[str]:
    spread = table.rows[:: len(table.rows) // _SAMPLE_ROWS + 1]
    return [value for row in spread if (value := row.cells.get(column, "")[:2000].strip())]


def _mean_words(table: RawTable, column: str) -> float:
    return fmean(
        [1 if cells.is_score(x) else len(x.split()) for x in _values(table, column)] or [0]
    )


def _guess_text(table: RawTable, free: list[str]) -> str:
    """An instruction, or a source that many rows share, is often longer than the texts."""
    found = _wordiest(table, free)
    own, others = len(set(_filled(table, found))), [column for column in free if column != found]
    if 2 * own > len(_filled(table, found)):
        return found
    varied = [column for column in others if len(set(_filled(table, column))) >= 2 * own]
    rivals = [column for column in varied if _may_be_text(table, column)]
    if own == 1 and (rivals or (varied and cells.name_key(found) not in cells.TEXT_NAMES)):
        log.info("%s is the same in every row, so it is not taken for the texts.", quoted(found))
        return _guess_text(table, others)
    if rivals and cells.name_key(found) != "text":
        raise CohpipeError(
            f"Cannot tell which column of {table.name} holds the texts, as {quoted(found)} repeats "
            f"itself. {_choose(table, '--text-column', rivals)}"
        )
    return found


def _filled(table: RawTable, column: str) -> list[str]:
    return [value for row in table.rows if (value := row.cells.get(column, "").strip())]


def _may_be_text(table: RawTable, column: str) -> bool:
    is_about = cells.name_words(column) & _NOT_LABELS - {"model", "student", "column"}
    return not is_about and _mean_words(table, column) >= 3


def _wordiest(table: RawTable, free: list[str]) -> str:
    named = [column for column in free if cells.name_key(column) in cells.TEXT_NAMES]
    if len(named) == 1 and cells.name_key(named[0]) == "text":
        return named[0]
    words = {column: _mean_words(table, column) for column in free}
    if any(count >= 3 for count in words.values()):  # `essay` may hold the essay's number
        named = [column for column in named if words[column] != 1]
    for role in ("assistant", None):  # a batch's results may hold its requests too
        named = named or [column for column in free if chats.holds_chats(table, column, role)]
    if len(named) == 1:
        return named[0]
    ranked = sorted(named or free, key=lambda column: -words[column])
    most, second, *_ = [*(words[column] for column in ranked), 0, 0]
    if len(table.columns) != 1 and (most < 3 or most < 2.5 * second):
        raise CohpipeError(
            f"Cannot tell which column of {table.name} holds the texts. "
            + _choose(table, "--text-column", ranked if most >= 3 else [])
        )
    if not ranked:
        raise CohpipeError(f"{table.name} has no column left for the texts. Add one named text.")
    name = ranked[0]
    numbers = any(cells.number(column) is not None for column in table.columns)
    is_text = len(name.split()) >= 3 and (numbers or name.endswith((".", "!")) or len(name) > 200)
    if is_text and not any(_is_name(table, column) for column in table.columns if column != name):
        raise CohpipeError(
            f"{table.name} seems to have no header: its first row holds {quoted(name)}. "
            "Add a first row that names the columns, such as text,label. If that is the header, "
            "give the cell to --text-column."
        )
    return name


def _is_name(table: RawTable, column: str) -> bool:
    """Whether a cell of the first row is plainly a name, and unlike the cells below it."""
    values = _values(table, column)
    if column in values or any(map(str.isdigit, column)) or len(column.split()) > 3:
        return False
    numeric = sum(any(map(str.isdigit, value)) for value in values) > 0.8 * len(values)
    return numeric or bool(cells.name_words(column) & (_NOT_LABELS | _LABEL_WORDS))


def _guess_id(table: RawTable, free: list[str]) -> str | None:
    def distinct(column: str) -> bool:
        values = _values(table, column)
        return len(set(values)) > 0.9 * len(values)

    for candidates in (
        [column for column in free if cells.name_key(column) == "id"],
        [column for column in free if cells.name_key(column) in cells.ID_NAMES],
        [column for column in free if "id" in cells.name_words(column) and distinct(column)],
        [column for column in free if column == "key" and distinct(column)],  # as Gemini has it
    ):
        if len(candidates) == 1:
            return candidates[0]
    return None


def _label_like(table: RawTable, free: list[str]) -> list[str]:
    """Columns of numbers or of a few short values, the likeliest names first."""

    def fits(column: str) -> bool:
        values = [value for value in _values(table, column) if not cells.means_no_number(value)]
        if len(set(values)) < 2:
            return False
        if sum(map(cells.is_score, values)) > len(values) / 2:
            return True
        return len(set(values)) <= min(20, len(values) - 1) and max(map(len, values)) <= 30

    found = [c for c in free if not cells.name_words(c) & _NOT_LABELS and fits(c)]
    return sorted(found, key=lambda column: not cells.name_words(column) & _LABEL_WORDS)


def _guess_label(table: RawTable, free: list[str], *, by_name_only: bool) -> str | None:
    candidates = [column for column in free if cells.name_key(column) in cells.LABEL_NAMES]
    if not candidates:
        alike = _label_like(table, free)
        candidates = [column for column in alike if cells.name_words(column) & cells.LABEL_NAMES]
        if not candidates and len(alike) == 1:
            telling = cells.name_words(alike[0]) & _LABEL_WORDS
            candidates = alike if telling or not by_name_only else []
    return candidates[0] if len(candidates) == 1 else None


def _no_label_column(table: RawTable, free: list[str]) -> CohpipeError:
    if table.made_up:
        return CohpipeError(
            f"{table.name} has no labels. For a folder or a zip, give --scores a table of file "
            "names and scores, or put the files in one subfolder for each label. For texts in "
            "Python, pass `labels`."
        )
    return CohpipeError(
        f"Cannot tell which column of {table.name} holds the labels. "
        + _choose(table, "--label-column", _label_like(table, free))
    )
