"""What is installed, reachable and missing for each recipe."""

import platform
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from cohpipe.encoding.precision import fastest
from cohpipe.errors import CohpipeError
from cohpipe.hardware import cores, resolve_device
from cohpipe.pipeline.steps.encode import at_scorers_commit
from cohpipe.pretrained import encoder_of, is_folder, is_offline
from cohpipe.ready.models.further import FURTHER_MODELS
from cohpipe.ready.weights import read_weights, scorer_for
from cohpipe.settings.loading import load_recipe, shipped
from cohpipe.settings.recipe import Recipe
from cohpipe.text.tools import tool_status

_PACKAGES = ("cohpipe", "torch", "transformers", "stanza", "benepar", "h5py", "pyarrow", "submitit")
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Requirement:
    part: str
    name: str
    ready: bool
    detail: str


def doctor(*, offline: bool) -> dict[str, Any]:
    recipes = {}
    for name in shipped("preprocess"):
        recipe = load_recipe(name, None, {})
        parts = [
            Requirement(
                "splitter", recipe.splitter, *tool_status(recipe.splitter, recipe.splitter_model)
            ),
            Requirement("parser", recipe.parser, *tool_status(recipe.parser, recipe.parser_model)),
            Requirement("encoder", recipe.encoder, *_encoder_status(recipe, offline)),
            *(
                Requirement("further model", each.encoder, *_encoder_status(each, offline))
                for each in _further_models(recipe)
            ),
        ]
        recipes[name] = {"ready": all(p.ready for p in parts), "parts": [vars(p) for p in parts]}
    return {
        "python": platform.python_version(),
        "packages": {name: _version(name) for name in _PACKAGES},
        "device": resolve_device("auto"),
        "precision": fastest("auto", int8=True),
        "cores": cores(),
        "recipes": recipes,
    }


def _further_models(recipe: Recipe) -> list[Recipe]:
    """Those that the recipe's ready scorer consults, beside its encoder."""
    scorer = scorer_for(recipe)
    names = read_weights(scorer).further_models if scorer else ()
    sources = (FURTHER_MODELS[name].source for name in names)
    return [
        Recipe(encoder=e.name, revision=e.revision) for e in sources if e.name != recipe.encoder
    ]


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _encoder_status(recipe: Recipe, offline: bool) -> tuple[bool, str]:
    import huggingface_hub as hub

    recipe = at_scorers_commit(recipe)
    try:
        revision = encoder_of(recipe).commit(fetch=False)
        if is_folder(recipe.encoder) or any(
            isinstance(hub.try_to_load_from_cache(recipe.encoder, name, revision=revision), str)
            for name in _WEIGHTS
        ):
            return True, f"It is on this machine, at revision {revision[:8]}."
    except CohpipeError as error:
        if is_folder(recipe.encoder):
            return False, str(error)
    if is_offline():
        return False, f"It is not on this machine. {encoder_of(recipe).how_to_get()}"
    if offline:
        return False, "It is not on this machine; it is fetched on first use."
    try:
        address = hub.hf_hub_url(recipe.encoder, "config.json", revision=recipe.revision or None)
        hub.get_hf_file_metadata(address, timeout=_WAIT_SECONDS)
    except Exception as error:  # the hub and its HTTP client share no base class
        return False, (
            f"It is not on this machine, and huggingface.co does not give it "
            f"({type(error).__name__}). {encoder_of(recipe).how_to_get()}"
        )
    return True, "It is reachable, and is fetched on first use."
