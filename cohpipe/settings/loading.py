"""Reading recipes and protocols from the shipped TOML files or from a user's."""

import os
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cohpipe.errors import CohpipeError, suggest
from cohpipe.settings.fields import NoSettings, names, no_such_setting, updated
from cohpipe.settings.protocol import Protocol
from cohpipe.settings.recipe import Recipe

PAPER_CORPORA = ("gcdc", "toefl", "nyt")

_OF_RECIPE = names(Recipe) - {"name"}
_OF_PROTOCOL = names(Protocol) - {"name", "head_settings"}
COMMON = _OF_RECIPE | _OF_PROTOCOL  # the settings that need no head to declare them

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the files inside the package, a checkout beside it.
STAGES = _PACKAGE / "stages" if (_PACKAGE / "stages").is_dir() else _PACKAGE.parent / "stages"


def shipped(stage: str) -> list[str]:
    return sorted(path.stem for path in (STAGES / stage).glob("*.toml"))


def by_stage(
    settings: Mapping[str, object], of_heads: Collection[str] = ()
) -> tuple[dict[str, object], dict[str, object]]:
    """The recipe's settings and the protocol's, which `--set` takes together with the heads'."""
    for name in settings.keys() - COMMON - set(of_heads):
        raise no_such_setting(name, {*COMMON, *of_heads}, "--set")
    return (
        {name: value for name, value in settings.items() if name in _OF_RECIPE},
        {name: value for name, value in settings.items() if name in _OF_PROTOCOL},
    )


def load_recipe(name: str | None, corpus: str | None, settings: Mapping[str, object]) -> Recipe:
    """The named recipe, else the corpus's default, with `settings` put in."""
    name = name or ("paper" if corpus in PAPER_CORPORA else "lite")
    recipe = Recipe()
    for where, _, values, applies in _sections("preprocess", name, {"corpus": corpus}):
        changed = _recipe_with(recipe, values, where)
        recipe = changed if applies else recipe
    recipe = _recipe_with(recipe, settings, "--set")
    return replace(
        recipe,
        name=Path(name).stem,
        encoder=located(recipe.encoder),
        splitter_model=located(recipe.splitter_model),
        parser_model=located(recipe.parser_model),
        scorer=_anchored(recipe.scorer) if Path(recipe.scorer).suffix else recipe.scorer,
        word_vectors=_anchored(recipe.word_vectors),
        coreference_model=_anchored(recipe.coreference_model),
    )


def load_protocol(
    name: str | None,
    settings: Mapping[str, object],
    *,
    corpus: str | None = None,
    head: str | None = None,
    command: str | None = None,
    own: type[Any] = NoSettings,
    defaults: Mapping[str, Mapping[str, object]] | None = None,
) -> Protocol:
    """The named protocol, else the corpus's default, with `settings` put in.

    `own` and `defaults` are the head's `Settings` and `protocol_defaults`.
    """
    name = name or default_protocol(corpus)
    chosen = {"corpus": corpus, "head": head, "command": command}
    protocol, given = Protocol(), asdict(own())
    sections = [*_sections("train", name, chosen, defaults), ("--set", "", settings, True)]
    for where, kind, values, applies in sections:
        # Another head is not imported for its section, so its own settings cannot be checked.
        if applies or kind != "head":
            for setting in values.keys() - _OF_PROTOCOL - names(own) - {"name"}:
                raise no_such_setting(setting, _OF_PROTOCOL | names(own), where)
        changed = updated(protocol, {k: v for k, v in values.items() if k in _OF_PROTOCOL}, where)
        if applies:
            protocol = changed
            given |= {k: v for k, v in values.items() if k in names(own)}
            of_head = updated(own(), given, where)
    stored = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(of_head).items()}
    return replace(protocol, name=Path(name).stem, head_settings=stored)  # as JSON gives it back


def default_protocol(corpus: str | None) -> str:
    return "paper" if corpus in PAPER_CORPORA else "compact"


def _anchored(file: str) -> str:
    return str(Path(file).expanduser().resolve()) if file else ""


def located(model: str) -> str:
    """A model's folder as an absolute path, whether or not it is still there; a name as it is."""
    is_path = model.startswith((".", "~")) or (model and os.path.exists(model))  # noqa: PTH110
    return str(Path(model).expanduser().resolve()) if is_path else model


def _recipe_with(recipe: Recipe, values: Mapping[str, object], where: str) -> Recipe:
    # A recipe's layers and revision were chosen for its own encoder.
    if values.get("encoder", recipe.encoder) != recipe.encoder:
        values = {"layers": (), "revision": "", **values}
    return updated(recipe, values, where)


def _sections(
    stage: str,
    name: str,
    chosen: Mapping[str, str | None],
    defaults: Mapping[str, Mapping[str, object]] | None = None,
) -> Iterator[tuple[str, str, Mapping[str, object], bool]]:
    """Each section's place, kind and values, and whether it applies. Later ones overrule earlier.

    A head's `defaults` for a shipped file count as that file's section for the head.
    """
    for path, values in reversed(list(_chain(stage, name))):
        tables = {kind: values.pop(kind, {}) for kind in chosen}
        yield str(path), "", values, True
        for kind, table in tables.items():
            if not isinstance(table, dict) or not all(isinstance(t, dict) for t in table.values()):
                raise CohpipeError(f"{path}: write {kind} as a section, such as [{kind}.NAME].")
            if kind == "head" and defaults and path.parent == STAGES / stage:
                where = f"The protocol_defaults of {chosen[kind]}"
                yield where, kind, defaults.get(path.stem, {}), True
            for title, section in table.items():
                yield f"{path}, [{kind}.{title}]", kind, section, title == chosen[kind]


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
