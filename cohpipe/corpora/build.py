"""From a table of strings to a corpus: one path for files, named corpora and data in memory."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cohpipe.corpora import cells, chats
from cohpipe.corpora.columns import Roles, choose_roles, find_column, match_column, with_columns_of
from cohpipe.corpora.corpus import ONE_GROUP, Corpus, CorpusSpec, Document, Part, Skipped
from cohpipe.corpora.labels import Labels, read_labels
from cohpipe.corpora.notices import UnreadableError, counted, listed, log, quoted
from cohpipe.corpora.raw import RawCorpus, RawRow, RawTable
from cohpipe.corpora.scales import group_scales
from cohpipe.corpora.text import clean_text
from cohpipe.errors import CohpipeError

NO_GROUP = "(blank)"
SHORT_ROW = "the row has too few cells, so it may be cut off"
_PARTS: dict[str, Part] = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing", "tst"), "test"),
}
_ROUNDED_ID = re.compile(r"[0-9]([.,][0-9]+)?E\+[0-9]{2}", re.IGNORECASE)
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")


def build_corpus(
    source: RawCorpus,
    *,
    need_labels: bool,
    for_scoring: bool,
    like: Sequence[CorpusSpec] = (),
    traits: Sequence[str] = (),
) -> Corpus:
    label_asked, message_asked = source.spec.label_column, source.spec.message
    for earlier in like:
        source = replace(source, spec=with_columns_of(earlier, source.spec, source.table))
    table, spec = source.table, source.spec
    if not table.rows:
        raise CohpipeError(f"{table.name} has no rows of data. Give it at least one text.")
    roles = choose_roles(table, spec, need_labels=need_labels, for_scoring=for_scoring)
    if message_asked or chats.holds_chats(table, roles.text):
        table = chats.with_message(table, roles.text, spec.message)
    table, texts = _read_texts(table, roles.text, for_scoring)
    source = replace(source, table=table)
    if not for_scoring:
        _require_texts(table, roles, texts)

    try:
        corpus = _assemble(source, roles, texts, for_scoring)
    except CohpipeError as error:
        if not for_scoring or need_labels or label_asked or roles.label is None:
            raise
        corpus = _assemble(source, replace(roles, label=None), texts, for_scoring)
        log.warning("The texts are read without labels. %s", error)
    if need_labels and not any(d.text and d.label is not None for d in corpus.documents):
        raise CohpipeError(
            f"{table.name}: no row has both a text and a label in "
            f"{listed(roles.raters if roles.label is None else [roles.label])}. "
            "Fill the labels in, or choose another column with --label-column."
        )
    if traits:
        corpus = _with_traits(corpus, source, roles, texts, traits, for_scoring)
    _warn(corpus, table.skipped)
    return corpus


def _read_texts(table: RawTable, column: str, for_scoring: bool) -> tuple[RawTable, list[str]]:
    """The table with the cause on each row that gives no text, and the texts."""
    rows, texts = list(table.rows), [""] * len(table.rows)
    if short := [row.where for row in rows if row.short]:
        log.warning(
            "%s has %s with fewer cells than the header (the first: %s). The file may be cut off, "
            "or a text with a line break may lack its double quotes.",
            *(table.name, counted(len(short), "row"), short[0]),
        )
    for at, row in enumerate(table.rows):
        if not for_scoring and short == [row.where] and at == len(rows) - 1:
            rows[at] = replace(row, unread=SHORT_ROW)  # its text or its label may be cut
            continue
        try:
            texts[at] = clean_text(row.cell(column), row.where)
        except UnreadableError as error:
            if not for_scoring or len(rows) == 1:
                raise
            log.warning("%s", error)
            rows[at] = replace(row, unread=error.cause)
    return replace(table, rows=tuple(rows)), texts


def _with_traits(
    corpus: Corpus,
    source: RawCorpus,
    roles: Roles,
    texts: list[str],
    names: Sequence[str],
    for_scoring: bool,
) -> Corpus:
    """Read the rows under each label column. Texts to score may lack a column, or garble it."""
    traits: list[Corpus] = []
    for name in names:
        column = match_column(source.table.columns, name)
        if not for_scoring:
            column = find_column(source.table, name, "--label-columns")
            if column in (roles.text, *(each.columns["label"] for each in traits)):
                fault = "holds the texts" if column == roles.text else "is named twice"
                raise CohpipeError(f"--label-columns: {quoted(column)} {fault}. Leave it out.")
        own = replace(roles, label=column, raters=())
        try:
            traits.append(_assemble(source, own, texts, for_scoring))
        except CohpipeError as error:
            if not for_scoring:
                raise
            log.warning("The texts are read without %s. %s", quoted(name), error)
            traits.append(_assemble(source, replace(own, label=None), texts, for_scoring))
    places = [{each.where for each in trait.skipped} for trait in traits]
    everywhere = set.intersection(*places)
    for name, own_places in zip(names, places, strict=True):
        if lacking := len(own_places - everywhere):
            log.info(
                "%s is missing in %s with other labels.", quoted(name), counted(lacking, "row")
            )
    skipped = tuple(each for each in corpus.skipped if each.where in everywhere)
    return replace(corpus, skipped=skipped, traits=tuple(traits))


def _assemble(source: RawCorpus, roles: Roles, texts: list[str], for_scoring: bool) -> Corpus:
    table, spec = source.table, source.spec
    rows = [
        row if _is_scored(row, text, roles, row is table.rows[-1]) else RawRow(row.where, {})
        for row, text in zip(table.rows, texts, strict=True)
    ]
    labels = _labels(rows, texts, roles, spec)
    hidden = (roles.text, roles.id, roles.label)
    documents = tuple(
        Document(
            id=row.cell(roles.id).strip() or str(position + 1),
            text=text,
            label=labels.values[position],
            group=(cells.tidy(row.cell(roles.group)) or NO_GROUP) if roles.group else ONE_GROUP,
            fold_by=cells.tidy(row.cell(roles.fold_by)) or None,
            part=_part(row, roles.split, required=bool(text) and not for_scoring),
            ratings=labels.ratings[position],
            columns={c: row.cells.get(c, "") for c in table.columns if c not in hidden},
            where=row.where,
            unread=row.unread or (SHORT_ROW if row.short and not text else ""),
            flags=(SHORT_ROW,) if row.short else row.flags,
        )
        for position, (row, text) in enumerate(zip(table.rows, texts, strict=True))
    )
    averaged = roles.label is None
    scales = group_scales(
        documents, labels.tops, spec, source.scales, averaged=averaged, quiet=for_scoring
    )
    skipped = []
    for document, row in zip(documents, table.rows, strict=True):
        if not document.text:
            skipped.append(Skipped(row.where, document.unread or "empty text"))
        elif document.label is None and (roles.label or roles.raters):
            written = cells.tidy(row.cells.get(roles.label or "", ""))
            reason = f"no label: {quoted(written)}" if written else "no label"
            skipped.append(Skipped(row.where, reason))
    return Corpus(
        name=table.name,
        documents=documents,
        spec=spec,
        task=labels.task,
        classes=labels.classes,
        scales=scales,
        columns={
            "text": roles.text,
            "label": roles.label,
            "id": roles.id,
            "group": roles.group,
            "fold_by": roles.fold_by,
            "split": roles.split,
            "raters": ",".join(roles.raters) or None,
        },
        skipped=(*skipped, *(source.unmatched or ()), *table.skipped),
        ordered=labels.ordered,
    )


def _is_scored(row: RawRow, text: str, roles: Roles, is_last: bool) -> bool:
    """False for the totals that a spreadsheet has below its data."""
    first = next((cell for cell in row.cells.values() if cell.strip()), "")
    is_total = is_last and first[:20].strip(" :").lower() in _SUMMARIES
    return not (is_total and text in ("", first) and first != row.cells.get(roles.label or ""))


def _labels(rows: Sequence[RawRow], texts: Sequence[str], roles: Roles, spec: CorpusSpec) -> Labels:
    """Rows without a text are never trained on, so a row of units or notes spoils nothing."""
    columns = [column for column in (roles.label, *roles.raters) if column]
    with_text = [row for row, text in zip(rows, texts, strict=True) if text]
    seen = {row.cells.get(column, "") for row in with_text for column in columns}
    numeric = spec.task != "classification" and not spec.label_order
    numeric = numeric and any(map(cells.is_score, seen))

    def plausible(row: RawRow) -> RawRow:
        written = {column: row.cells.get(column, "") for column in columns}
        fits = {x for x in written.values() if numeric and cells.is_score(x)}
        return RawRow(row.where, {c: x for c, x in written.items() if x in seen or x in fits})

    kept = [row if text else plausible(row) for row, text in zip(rows, texts, strict=True)]
    return read_labels(kept, roles, spec)


def _require_texts(table: RawTable, roles: Roles, texts: Sequence[str]) -> None:
    if any(text and cells.number(text) is None for text in texts):
        return
    if unread := next((row for row in table.rows if row.unread), None):
        raise CohpipeError(
            f"{table.name} has no readable text. The first, {unread.where}: {unread.unread}."
        )
    fault = "a number, not a text" if any(texts) else "empty"
    if table.made_up:
        raise CohpipeError(f"{table.name}: every text is {fault}. Give at least one with words.")
    raise CohpipeError(
        f"{table.name}: every cell in column {quoted(roles.text)} is {fault}. Fill the texts in, "
        f"or choose another column with --text-column. Its columns: {listed(table.columns, 40)}."
    )


def _part(row: RawRow, column: str | None, *, required: bool) -> Part | None:
    written = cells.tidy(row.cell(column))
    part = _PARTS.get(written.lower())
    if column and required and part is None:
        raise CohpipeError(
            f"{row.where}: {quoted(written)} in column {quoted(column)} names no part of a split. "
            "Write train, validation or test, or choose another column with --split-column."
        )
    return part


def _warn(corpus: Corpus, unread_files: Sequence[Skipped]) -> None:
    name, ids = corpus.name, Counter(document.id for document in corpus.documents)
    if repeated := [id_ for id_, count in ids.items() if count > 1]:
        log.warning("%s repeats some ids (%s). Every row is kept.", name, listed(repeated))
    if rounded := [id_ for id_ in ids if _ROUNDED_ID.fullmatch(id_)]:
        log.warning(
            "%s has ids that a spreadsheet seems to have rounded (%s). Every row is kept. "
            "To keep ids whole, format their column as text.",
            name,
            listed(rounded, 3),
        )
    if ungrouped := [d.where for d in corpus.documents if d.text and d.group == NO_GROUP]:
        log.warning("%s: the group is empty, so it is called %s.", listed(ungrouped, 3), NO_GROUP)
    for reason, said in (("empty text", "an empty text"), ("no label", "no label")):
        if places := [row.where for row in corpus.skipped if row.reason.startswith(reason)]:
            count = counted(len(places), "row")
            log.warning("%s has %s with %s (the first: %s).", name, count, said, listed(places[:1]))
    if files := [file.where for file in unread_files]:
        log.warning(
            "%s: did not read %s (%s).", name, counted(len(files), "file"), listed(files, 3)
        )
