"""Texts with the system that wrote each and the prompt that it answers: from one long table, from
a column for each system, or from a file for each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from cohpipe.corpora import cells
from cohpipe.corpora.build import NO_GROUP, build_corpus
from cohpipe.corpora.columns import find_column, match_column
from cohpipe.corpora.corpus import Corpus, Document
from cohpipe.corpora.notices import counted, listed, log, quoted
from cohpipe.corpora.raw import RawCorpus, RawRow
from cohpipe.errors import CohpipeError

_ANSWER_NAMES = ("text", "answer", "response", "output", "completion")


@dataclass(frozen=True)
class Layout:
    """The flags that name the user's own columns."""

    by: tuple[str, ...] = ()  # one column of the systems' names, or a column of texts for each
    paired_by: str | None = None
    keep: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    document: Document
    system: str
    prompt: str | None  # None if nothing pairs it with other answers
    cells: Mapping[str, str]  # to be written beside its score


def read_answers(
    sources: Mapping[str, RawCorpus], layout: Layout
) -> tuple[list[Answer], Corpus | None]:
    """Every text, in order, and their corpus if they form only one. Without `by`, a source's name
    is its system's."""
    answers, corpora = list[Answer](), list[Corpus]()
    given = _given_to_all(sources, layout)
    for name, source in sources.items():
        for corpus, own in _read(name if len(sources) > 1 else "", source, layout, given):
            corpora.append(corpus)
            answers += own
    for lack, places in (
        (
            f"no system, so they form the system {NO_GROUP}",
            [each.document.where for each in answers if each.system == NO_GROUP],
        ),
        (
            "no prompt, so they are paired with none",
            [each.document.where for each in answers if layout.paired_by and not each.prompt],
        ),
    ):
        if places:
            count = counted(len(places), "row")
            log.warning("%s (the first: %s) with %s.", count, listed(places[:1]), lack)
    return answers, corpora[0] if len(corpora) == 1 else None


def _given_to_all(sources: Mapping[str, RawCorpus], layout: Layout) -> set[str]:
    """The columns of prose in which the systems agree, if they differ in another: prompts, articles
    or model answers. Taken for the texts, they would make every system as good as the next."""
    if len(layout.by) > 1 or not (layout.by or len(sources) > 1):
        return set()
    rows = defaultdict[str, list[RawRow]](list)
    for name, source in sources.items():
        by = find_column(source.table, layout.by[0], "--by") if layout.by else None
        for row in source.table.rows:
            rows[row.cell(by) if by else name].append(row)
    prose, same = set[str](), set[str]()
    for column in {each for source in sources.values() for each in source.table.columns}:
        values = [{row.cells.get(column, "") for row in own} - {""} for own in rows.values()]
        every = set().union(*values)
        if every and sum(each.count(" ") for each in every) >= 2 * len(every):
            prose.add(column)
            most, *rest = sorted(values, key=len, reverse=True)
            if rest and all(own and len(own & most) > 0.9 * len(own) for own in rest):
                same.add(column)
    answered = prose - same - set(layout.by)
    return {each for each in same if answered and cells.name_key(each) not in _ANSWER_NAMES}


def _read(
    name: str, source: RawCorpus, layout: Layout, given: set[str]
) -> Iterator[tuple[Corpus, list[Answer]]]:
    table, spec = source.table, source.spec
    by = [find_column(table, each, "--by") for each in layout.by]
    if len(set(by)) < len(by):
        raise CohpipeError(f"--by names a column of {table.name} twice. Name each system once.")
    wide = len(by) > 1
    prompts = find_column(table, layout.paired_by, "--paired-by") if layout.paired_by else None
    if prompts in by:
        raise CohpipeError(
            f"--by and --paired-by both name {quoted(prompts or '')}. Give --by the column of "
            "systems, and --paired-by that of prompts."
        )
    kept = [*by * (not wide), *[prompts] * bool(prompts)]
    kept += [find_column(table, each, "--keep") for each in layout.keep]
    ids = prompts if prompts and not spec.id_column and cells.name_key(prompts) == "id" else None
    # A prompt is often longer than its answers, and must not be guessed to be the text.
    asked = {match_column(table.columns, each) for each in cells.asked_names(spec)}
    hidden = {*by, prompts, *given} - asked
    others = tuple(each for each in table.columns if each not in hidden)
    for text in by if wide else [None]:
        own = replace(table, columns=tuple(dict.fromkeys([*others, *filter(None, [text])])))
        own_spec = replace(spec, text_column=text) if text else spec
        corpus = build_corpus(
            replace(source, table=own, spec=own_spec), need_labels=False, for_scoring=True
        )
        written = {role for role in ("id", "label") if role in (corpus.columns[role], ids)}
        answers = []
        for at, (row, document) in enumerate(zip(table.rows, corpus.documents, strict=True), 1):
            system = text or (cells.tidy(row.cell(by[0])) or NO_GROUP if by else name)
            prompt = cells.tidy(row.cells.get(prompts, "")) if prompts else ""
            if wide and not prompts:
                prompt = f"{name} row {at}".lstrip()
            beside = {"system": system} if wide or (name and not by) else {}
            beside |= {c: row.cells.get(c, "") for c in kept if c and c not in written}
            named = replace(document, id=prompt) if ids and prompt else document
            answers.append(Answer(named, system, prompt or None, beside))
        yield corpus, answers
