"""Whether a command may write where --out says. It is asked before the work."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from cohpipe.api.request import Request
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.folders import CLASS_RECORD
from cohpipe.corpora.read import known_name
from cohpipe.errors import CohpipeError
from cohpipe.files import check_writable
from cohpipe.runs.run import METRICS, RECORD, RESULT, open_runs
from cohpipe.settings.recipe import PATHS
from cohpipe.store.step_store import DESCRIPTION

_OF_A_RUN = (RECORD, RESULT, METRICS, "card.*", "models", "norms", "bundles")
_RUN_TABLES = ("documents", "folds", "predictions", "baselines", "curves")


def check_out(request: Request, *outs: Path, run: Path | None = None, flag: str = "--out") -> None:
    """Refuse files that cannot be written, that the command reads, or that cohpipe keeps."""
    read = None
    for out in outs:
        place = Path(os.path.realpath(out))
        if owner := _keeper(place):
            raise CohpipeError(f"{flag} {out} would overwrite {owner}. Choose another name.")
        check_writable(out)
        if identity := _identity(place):
            read = dict(_inputs(request, run)) if read is None else read
            if what := read.get(identity):
                raise CohpipeError(f"{flag} {out} would overwrite {what}. Choose another name.")


def check_run_folder(out: Path | None, runs: Path) -> None:
    """A finished run needs no writing, so a folder that may hold the one asked for passes."""
    from cohpipe.runs.writer import check_vacant

    if out:
        check_vacant(Path(os.path.realpath(out)))
    if not any(out.rglob(RESULT) if out else runs.glob(f"*/**/{RESULT}")):
        check_writable((out or runs) / RECORD)


def check_page(out: Path, flag: str = "--out") -> None:
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise CohpipeError(f"{flag} {out} is not the name of a page. Give one that ends in .html.")


def _keeper(place: Path) -> str | None:
    """What the file is, if cohpipe keeps it for itself. A run's folder may hold users' files."""
    if place.parent.name == ".cohpipe":
        return "the remembered flags"
    if (place.parent / DESCRIPTION).is_file():
        return "a file of the cache"
    patterns = (*_OF_A_RUN, *(f"{name}.parquet" for name in _RUN_TABLES))
    for inner in (place, place.parent):
        if (inner.parent / RECORD).is_file() and any(map(Path(inner.name.lower()).match, patterns)):
            return f"a file of the run {inner.parent}"
    return None


def _inputs(request: Request, run: Path | None) -> Iterator[tuple[tuple[int, int], str]]:
    """Each file that the command may read, known by its inode, as it can have many names."""
    recipe = open_runs(run)[0].record.recipe if run else request.load_recipe()
    settled = [getattr(recipe, name) for name in PATHS]
    models = [*settled, *map(request.settings.get, PATHS)]  # a run's models may have moved
    for what, places in (
        ("a file of a model", models),
        ("the recipe", [request.recipe]),
        ("the corpus", _corpus_places(request.spec)),
    ):
        for file in _files(place for place in places if place):
            if identity := _identity(file):
                yield identity, what
    if request.spec.corpus == "-" and (identity := _identity(0)):
        yield identity, "the corpus, which is piped in from it"


def _corpus_places(spec: CorpusSpec) -> list[object]:
    known = known_name(spec.corpus)
    place = (spec.data or Path("data", known)) if known else spec.corpus
    return [place, spec.scores] if spec.scores else [place]


def _files(places: Iterable[object]) -> Iterator[Path]:
    for place in places:
        path = Path(os.path.expanduser(str(place)))  # noqa: PTH111 (Path's raises on "~a.csv")
        yield path
        feedback = {each.parent for each in path.rglob(CLASS_RECORD)} - {path}
        yield from (each for each in path.rglob("*") if feedback.isdisjoint(each.parents))


def _identity(file: Path | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino
