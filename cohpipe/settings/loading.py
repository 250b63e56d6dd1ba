"""Reading recipes and protocols from the shipped TOML files or from a user's."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cohpipe.errors import CohpipeError, suggest
from cohpipe.settings.fields import Settings, names, updated
from cohpipe.settings.protocol import Protocol
from cohpipe.settings.recipe import Recipe

PAPER_CORPORA = ("gcdc", "toefl", "nyt")

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the files inside the package, a checkout beside it.
STAGES = _PACKAGE / "stages" if (_PACKAGE / "stages").is_dir() else _PACKAGE.parent / "stages"


def shipped(stage: str) -> list[str]:
    return sorted(path.stem for path in (STAGES / stage).glob("*.toml"))


def divide(settings: Mapping[str, object]) -> tuple[dict[str, object], dict[str, object]]:
    """The recipe's settings and the protocol's, which `--set` takes together."""
    of_recipe, of_protocol = names(Recipe) - {"name"}, names(Protocol) - {"name"}
    for name in settings.keys() - of_recipe - of_protocol:
        raise CohpipeError(
            f'--set: there is no setting "{name}". {suggest(name, of_recipe | of_protocol)}'
        )
    return (
        {name: value for name, value in settings.items() if name in of_recipe},
        {name: value for name, value in settings.items() if name in of_protocol},
    )


def load_recipe(name: str | None, corpus: str | None, settings: Mapping[str, object]) -> Recipe:
    """The named recipe, else the corpus's default, with `settings` put in."""
    name = name or ("paper" if corpus in PAPER_CORPORA else "lite")
    recipe = replace(_load(Recipe(), "preprocess", name, {"corpus": corpus}), name=Path(name).stem)
    recipe = _updated(recipe, settings, "--set")
    return replace(
        recipe,
        encoder=located(recipe.encoder),
        splitter_model=located(recipe.splitter_model),
        parser_model=located(recipe.parser_model),
    )


def load_protocol(
    name: str | None,
    settings: Mapping[str, object],
    *,
    corpus: str | None = None,
    head: str | None = None,
    command: str | None = None,
) -> Protocol:
    """The named protocol, else the corpus's default, with `settings` put in."""
    name = name or ("paper" if corpus in PAPER_CORPORA else "compact")
    sections = {"corpus": corpus, "head": head, "command": command}
    protocol = replace(_load(Protocol(), "train", name, sections), name=Path(name).stem)
    return updated(protocol, settings, "--set")


def located(model: str) -> str:
    """A model's folder as an absolute path, whether or not it is still there; a name as it is."""
    is_path = model.startswith((".", "~")) or (model and os.path.exists(model))  # noqa: PTH110
    return str(Path(model).expanduser().resolve()) if is_path else model


def _updated(settings: Settings, values: Mapping[str, object], where: str) -> Settings:
    # A recipe's layers and revision were chosen for its own encoder.
    if isinstance(settings, Recipe) and values.get("encoder", settings.encoder) != settings.encoder:
        values = {"layers": (), "revision": "", **values}
    return updated(settings, values, where)


def _load(
    settings: Settings, stage: str, name: str, sections: Mapping[str, str | None]
) -> Settings:
    for path, values in reversed(list(_chain(stage, name))):
        tables = {kind: values.pop(kind, {}) for kind in sections}
        settings = _updated(settings, values, str(path))
        for kind, table in tables.items():
            if not isinstance(table, dict) or not all(isinstance(t, dict) for t in table.values()):
                raise CohpipeError(f"{path}: write {kind} as a section, such as [{kind}.NAME].")
            for title, section in table.items():
                changed = _updated(settings, section, f"{path}, [{kind}.{title}]")
                settings = changed if title == sections[kind] else settings
    return settings


def _chain(stage: str, name: str) -> Iterable[tuple[Path, dict[str, Any]]]:
    """A file, then the one that it extends, and so on."""
    folder, seen = Path(), set()
    while name:
        path = STAGES / stage / f"{name}.toml" if name in shipped(stage) else folder / name
        if not path.is_file():
            kind = "recipe" if stage == "preprocess" else "protocol"
            raise CohpipeError(
                f'There is no {kind} "{name}". {suggest(name, shipped(stage))} '
                "Or give the path of a TOML file."
            )
        if path.resolve() in seen:
            raise CohpipeError(f"{path} extends itself. Remove one of the `extends` lines.")
        seen.add(path.resolve())
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise CohpipeError(f"{path} is not valid TOML: {error}. Mend that place.") from None
        folder, name = path.parent, str(values.pop("extends", ""))
        yield path, values
