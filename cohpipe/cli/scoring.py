"""predict, score and explain."""

import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from cohpipe.api.destination import check_out
from cohpipe.api.options import listed
from cohpipe.api.request import Request
from cohpipe.cli import options
from cohpipe.cli.output import SHOWN, show
from cohpipe.cli.remembered import recall
from cohpipe.corpora.answers import Layout
from cohpipe.corpora.notices import counted
from cohpipe.errors import CohpipeError
from cohpipe.progress import log
from cohpipe.reports.rows import check_output, plain, render_rows, write_rows
from cohpipe.reports.tables import figure, span

if TYPE_CHECKING:
    from cohpipe.api.score import Scored

_rows_flag = click.option(
    "--out", type=options.PATH, help="A .csv, .jsonl or .parquet file. Default: CSV on the screen."
)


@click.command()
@click.argument("run", type=options.PATH)
@_rows_flag
@options.model_flags
@options.reads_corpus(remembered=False)
@options.json_flag
def predict(
    run: Path, request: Request, fresh: bool, out: Path | None, as_json: bool, **models: Any
) -> None:
    """Score texts with a run. `--corpus -` reads standard input."""
    from cohpipe.api.predict import predict

    request = _checked(request if fresh else recall(request, with_run=True), out, run)
    _report(predict(run, request, **models), out, as_json)


@click.command()
@click.argument("files", nargs=-1, type=options.PATH)
@_rows_flag
@click.option(
    "--by",
    metavar="COLUMN|A,B",
    help="Compare systems: the column of their names, or a column of answers for each.",
)
@click.option("--paired-by", metavar="COLUMN", help="The column that names each answer's prompt.")
@click.option("--baseline", metavar="SYSTEM", help="Exit with 1 if a system is surely worse.")
@click.option("--page", type=options.PATH, metavar="PAGE.html", help="Write the comparison here.")
@click.option("--keep", metavar="A,B", default="", help="More columns to copy into the rows.")
@options.method_flag
@options.reads_corpus(remembered=False)
@options.json_flag
def score(
    files: tuple[Path, ...],
    request: Request,
    fresh: bool,
    out: Path | None,
    by: str | None,
    paired_by: str | None,
    baseline: str | None,
    page: Path | None,
    keep: str,
    as_json: bool,
) -> None:
    """Score texts from 0 to 1, with no run and no labels, or compare the systems that wrote them.

    FILES stand in for --corpus. Of several, each holds the answers of one system.
    """
    from cohpipe.api.score import score
    from cohpipe.api.systems import compare, file_requests

    if files and request.spec.corpus:
        raise click.UsageError("Name the files or give --corpus, but not both.")
    if out and not page and (by or len(files) > 1) and out.suffix.lower() in (".html", ".htm"):
        out, page = None, out
    if not by and len(files) < 2 and (paired_by or page or baseline is not None):
        raise click.UsageError(
            "--paired-by, --baseline and --page are for comparing systems. Give --by the "
            "column of their names, or name a file for each: cohpipe score old.csv new.csv"
        )
    layout = Layout(listed(by or ""), paired_by, listed(keep))
    try:
        requests = file_requests(request, files) if files else {"": request}
        if len(requests) == 1 and not fresh:
            requests = {name: recall(each) for name, each in requests.items()}
        requests = {name: _checked(each, out) for name, each in requests.items()}
        if not by and len(requests) == 1:
            _report(score(next(iter(requests.values())), layout.keep), out, as_json)
            return
        found, scored = compare(requests, layout, baseline, page)
        keys = {k: v for k, v in vars(found).items() if k not in ("rows", "tables")}
        said = str(found) + f"\nWrote the page {page}." * bool(page)
        _report(scored, out, as_json, {**keys, **({"page": page} if page else {})}, said)
    except CohpipeError as error:
        if baseline is None:
            raise
        _fail(f"Error: {error}", 2)  # a gate's 1 means "worse"
    if found.worse:
        _fail(f"Surely worse than {baseline}: {', '.join(found.worse)}.", 1)
    if baseline and (untested := [each.a for each in found.differences if each.of_all.p is None]):
        _fail(f"Too few answers to check {', '.join(untested)} against {baseline}. Add more.", 2)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(plain(message), err=True)
    sys.exit(status)


@click.command()
@click.argument("run", type=options.PATH, required=False)
@click.option("--id", "ids", multiple=True, help="Explain only this document; may be repeated.")
@click.option(
    "--out",
    type=options.PATH,
    metavar="PAGE.html|DIR",
    help="One page, or a folder with a page for each writer. Default: a short form on the screen.",
)
@click.option("--details", is_flag=True, help="Also show the links, foci, attention and theta.")
@options.method_flag
@options.model_flags
@options.reads_corpus(remembered=False)
@options.json_flag
def explain(
    run: Path | None, request: Request, fresh: bool, out: Path | None, as_json: bool, **more: Any
) -> None:
    """Show where each text does not hold together, and why, with or without a run."""
    from cohpipe.api.explain import explain, explain_row, first_page
    from cohpipe.reports.explain_terminal import explain_terminal

    request = request if fresh else recall(request, with_run=bool(run))
    explained = explain(run, request, out=out, **more)
    found: dict[str, object] = {"documents": [explain_row(each) for each in explained]}
    if out:
        page = first_page(out)
        said = f"Wrote {counted(len(explained), 'explanation')} to {out}."
        show(as_json, {**found, "page": page}, said if page == out else f"{said} Open {page}.")
    elif as_json:
        show(True, found, "")
    else:
        colour = sys.stdout.isatty()
        for each in explained:
            click.echo(explain_terminal(each, colour=colour, details=more["details"]) + "\n")


def _checked(request: Request, out: Path | None, run: Path | None = None) -> Request:
    if out:
        check_output(out)
        check_out(request, out, run=run)
    return request


def _against_labels(metrics: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """A line, or one for each trait, whose metrics are named `TRAIT_METRIC`."""
    traits: dict[str, list[str]] = {}
    for name, found in metrics.items():
        metric = "macro_f1" if name.endswith("macro_f1") else name.rpartition("_")[2]
        units = metric == "rmse"
        traits.setdefault(name[: -len(metric) - 1] or "the labels", []).append(
            f"{metric} {figure(found['mean'], units=units)} {span(found['interval'], units=units)}"
        )
    return [f"Against {name}: {', '.join(own)} (95% intervals)" for name, own in traits.items()]


def _report(
    scored: "Scored",
    out: Path | None,
    as_json: bool,
    keys: Mapping[str, object] | None = None,
    said: str = "",
) -> None:
    """What is `said` of a comparison takes the rows' place on the screen, and `keys` its JSON."""
    raised = Counter(flag.split(" (")[0] for each in scored.predictions for flag in each.flags)
    for flag, count in raised.most_common(SHOWN):
        log.warning("%d of %d texts: %s. See the flags column.", count, len(scored.rows), flag)
    for caution in dict.fromkeys(each.caution for each in scored.predictions if each.caution):
        log.warning("%s", caution)
    against = _against_labels(scored.metrics or {})
    found: dict[str, object] = {
        "documents": len(scored.rows),
        "flagged": sum(bool(each.flags) for each in scored.predictions),
        **({"metrics": scored.metrics} if scored.metrics else {}),
        **(keys or {}),
    }
    if out:
        write_rows(out, scored.rows)
        wrote = f"Wrote {counted(len(scored.rows), 'row')} to {out}."
        show(as_json, found, "\n".join(filter(None, [said, wrote, *against])))
    elif as_json or said:
        show(as_json, {**found, "rows": scored.rows}, "\n".join([said, *against]))
    else:
        text = render_rows(scored.rows, ".csv").decode("utf-8-sig").replace("\r\n", "\n")
        click.echo(plain(text), nl=False)
        for line in against:
            log.info("%s", line)


COMMANDS = (predict, score, explain)
