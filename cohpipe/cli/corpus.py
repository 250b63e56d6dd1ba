"""inspect, preprocess and export."""

from pathlib import Path

import click

from cohpipe.api import export as exporting
from cohpipe.api import inspect as inspecting
from cohpipe.api import preprocess as preprocessing
from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.output import show, skipped_lines
from cohpipe.cli.remembered import remember
from cohpipe.pipeline.offline import Preprocessed
from cohpipe.progress import log
from cohpipe.reports.tables import Table

_SHOWN_VALUES = 30


@click.command()
@options.reads_corpus()
@options.json_flag
def inspect(request: Request, as_json: bool) -> None:
    """Show what is read from a corpus. Loads no model."""
    found = inspecting.inspect(request)

    def listed(values: dict[str, object]) -> str:
        pieces = [f"{name}: {value}" for name, value in values.items() if value is not None]
        return ", ".join(pieces[:_SHOWN_VALUES]) + ", ..." * (len(pieces) > _SHOWN_VALUES) or "none"

    lines = [
        f"{found['corpus']}: {found['documents']:,} documents, {found['distinct_texts']} distinct",
        f"columns  {listed(found['columns'])}",
        f"words    {listed(found['words'])}",
        f"task     {found['task'] or 'none, as there are no labels'}",
        f"labels   {listed(found['labels'])}",
        f"groups   {listed(found['groups'])}",
    ]
    show(as_json, found, "\n".join([*lines, *skipped_lines(found["skipped"])]))


@click.command()
@click.option(
    "--method",
    type=click.Choice(["ready", "flow"]),
    help="With ready, also store the ready scorer's verdicts.",
)
@options.reads_corpus()
@options.executor_flags
@options.json_flag
def preprocess(request: Request, as_json: bool) -> None:
    """Split, parse, encode and pool a corpus into the cache, once."""
    for name in request.protocol_settings:
        log.warning("%s is a setting of training, so it does nothing here.", name)
    corpus, done = preprocessing.preprocess(request)
    remember(request)
    skipped = [vars(each) for each in corpus.skipped]
    text = "\n".join([preprocessed_table(done).render(), *skipped_lines(skipped)])
    show(as_json, {**vars(done), "skipped": skipped}, text)


@click.command()
@click.argument("what", type=click.Choice(list(exporting.EXPORTS)))
@click.option("--out", type=options.PATH, required=True, help="A .csv, .jsonl or .parquet file.")
@options.reads_corpus()
@options.json_flag
def export(request: Request, what: str, out: Path, as_json: bool) -> None:
    """Write documents, sentences, noun phrases, foci or what is no prose as a table."""
    rows = exporting.export(request, what, out)
    show(as_json, {"rows": rows, "out": str(out)}, f"Wrote {rows:,} rows to {out}.")


def preprocessed_table(done: Preprocessed) -> Table:
    rows = [
        [name, f"{step.computed:,}", f"{step.reused:,}", f"{step.seconds:.1f}"]
        for name, step in done.steps.items()
    ]
    title = (
        f"{done.documents:,} documents, {done.sentences:,} sentences, "
        f"{done.noun_phrases:,} noun phrases in {done.cache}"
    )
    note = (
        f"Long sentences cut into pieces: {done.cut_by_splitter} by the splitter, "
        f"{done.cut_for_parser} for the parser, {done.cut_for_encoder} for the encoder. "
        f"Kept unparsed: {done.parser_failures}."
    )
    non_prose = (
        f"Left unscored as no prose (code, tables, references and the like): {done.non_prose:,}. "
        f"Documents with no prose at all: {done.without_prose:,}."
    )
    notes = [note, non_prose] if done.non_prose or done.without_prose else [note]
    return Table(["step", "computed", "reused", "seconds"], rows, title, notes)


COMMANDS = (inspect, preprocess, export)
