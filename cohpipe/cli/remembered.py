"""The corpus and recipe flags that were last used in this folder."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cohpipe.api.request import Request, anchored
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.errors import CohpipeError
from cohpipe.files import read_sealed, write_sealed
from cohpipe.progress import log
from cohpipe.settings.loading import by_stage, located

FORMAT = 1
_FILE = Path(".cohpipe", "flags.json")
_OF_THE_FILES = ("corpus", "data", "sheet", "encoding", "scores")
_NOTHING = asdict(CorpusSpec())


def remember(request: Request) -> None:
    """Make this the corpus, with these flags, that later commands take."""
    spec = anchored(request.spec)
    if spec.corpus == "-":
        return
    settings = {**request.remembered, **by_stage(request.settings)[0]}
    for name in settings.keys() & {"encoder", "splitter_model", "parser_model", "scorer"}:
        settings[name] = located(str(settings[name]))
    entry = {"spec": asdict(spec), "recipe": request.recipe, "settings": settings}
    earlier = read_sealed(_FILE, FORMAT)
    if earlier is None and _FILE.exists():
        log.warning("%s was damaged, and now holds only this command's flags.", _FILE)
    corpora = {**(earlier or {}).get("corpora", {}), spec.corpus: entry}
    try:
        write_sealed(_FILE, {"format": FORMAT, "last": spec.corpus, "corpora": corpora})
    except CohpipeError:
        log.warning("%s cannot be written, so later commands need these flags again.", _FILE)


def recall(request: Request, *, with_run: bool = False) -> Request:
    """Fill in what was not given. Naming a recipe sets aside the remembered recipe flags.

    A run brings its own recipe, and its columns come before the remembered ones.
    """
    stored = _stored()
    name = anchored(request.spec).corpus or stored.get("last")
    if not name:
        raise CohpipeError(
            "No corpus was preprocessed in this folder yet. Name one with --corpus, for example "
            "--corpus essays.csv."
        )
    entry = stored.get("corpora", {}).get(name)
    if entry is None:
        return request
    taken: dict[str, Any] = {
        field: tuple(value) if isinstance(value, list) else value
        for field, value in entry["spec"].items()
        if value and getattr(request.spec, field) == _NOTHING[field]
    }
    if with_run:
        request = replace(request, fallback=CorpusSpec(**taken))
        taken = {name: taken[name] for name in _OF_THE_FILES if name in taken}
    flags = {field.replace("_", "-"): value for field, value in taken.items()}
    request = replace(request, spec=replace(request.spec, **taken))
    if not with_run and request.recipe is None:
        settings = {k: v for k, v in entry["settings"].items() if k not in request.settings}
        if "encoder" in request.settings:  # these were chosen for the other encoder
            settings = {k: v for k, v in settings.items() if k not in ("layers", "revision")}
        request = replace(request, recipe=entry["recipe"], remembered=settings)
        flags |= {"recipe": entry["recipe"], **{f"set {k}=": v for k, v in settings.items()}}
    if said := " ".join(_flag(*pair) for pair in flags.items() if pair[1] is not None):
        log.info("As last preprocessed here: %s", said)
    return request


def _flag(name: str, value: object) -> str:
    text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    return f"--{name}{'' if name.endswith('=') else ' '}{text}"


def _stored() -> dict[str, Any]:
    stored = read_sealed(_FILE, FORMAT)
    if stored is None and _FILE.exists():
        raise CohpipeError(
            f"{_FILE} is damaged, so the flags remembered in this folder are lost. Give every "
            "flag again with --fresh, or remove that file."
        )
    return stored or {}
