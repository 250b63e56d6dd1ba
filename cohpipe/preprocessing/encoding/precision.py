"""Which arithmetic an encoder runs in. Imports torch only on use."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_args

from cohpipe import hardware
from cohpipe.errors import CohpipeError
from cohpipe.preprocessing.encoding.pretrained import encoder_of
from cohpipe.progress import log
from cohpipe.settings.recipe import Precision, Recipe


def can_pack(settings: Mapping[str, Any]) -> bool:
    """Whether `packed.py`, and so int8, covers the model with this config.json."""
    return (
        settings.get("model_type") in ("bert", "roberta", "xlm-roberta", "camembert")
        and settings.get("hidden_act", "gelu") == "gelu"
        and not settings.get("is_decoder")
        and settings.keys() >= {"num_hidden_layers", "num_attention_heads"}
    )


def settled_precision(recipe: Recipe, recall: Callable[..., list[Any]], device: str) -> Precision:
    """For `auto`, the most exact of the precisions that serve from the cache, else the fastest."""
    cached = partial(recall, "precision", revision=recipe.revision)
    if recipe.precision == "int8" and not cached(precision="int8"):
        check_int8(recipe)  # before the cache learns of a precision that it can never hold
    if recipe.precision != "auto":
        return recipe.precision
    faithful = recipe.name == "paper"
    usable: list[Precision] = [each for each in cached() if not (faithful and each == "int8")]
    if usable:
        return min(usable, key=get_args(Precision).index)
    if not faithful and hardware.int8_is_fastest(device) and _covered(recipe):
        return "int8"
    return hardware.fastest_precision(device)


def precision_here(trained: Precision, device: str) -> Precision:
    """In which to encode for a model that was trained on states in `trained`."""
    lacking = {
        "bfloat16": hardware.fastest_precision(device) != "bfloat16",
        "int8": hardware.resolve_device(device) != "cpu" or not hardware.has_int8(),
    }
    if not lacking.get(trained):
        return trained
    log.info("Encoding in float32, as this device has no %s; scores move slightly.", trained)
    return "float32"


def check_int8(recipe: Recipe) -> None:
    if not _covered(recipe):
        raise CohpipeError(
            f"precision = int8 works for BERT and RoBERTa encoders, and {recipe.encoder} is "
            "neither. Use --set precision=auto."
        )
    if not hardware.has_int8():
        raise CohpipeError(
            "precision = int8 needs an x86 processor with AVX2, which this is not. Use --set "
            "precision=float32."
        )


def _covered(recipe: Recipe) -> bool:
    return can_pack(encoder_of(recipe).settings())
