"""Which arithmetic an encoder runs in. Imports torch only on use."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_args

from cohpipe import hardware
from cohpipe.encoding.fidelity import FAITHFUL, shortfall
from cohpipe.errors import CohpipeError
from cohpipe.pretrained import encoder_of
from cohpipe.progress import log
from cohpipe.settings.recipe import Precision, Recipe


def can_pack(settings: Mapping[str, Any]) -> bool:
    """Whether `packed.py`, and so int8, covers the model with this config.json."""
    if settings.get("model_type") == "xlnet":
        usual = {"attn_type": "bi", "bi_data": False, "ff_activation": "gelu"}
        return "n_layer" in settings and all(settings.get(k, v) == v for k, v in usual.items())
    return is_bert(settings)


def is_bert(settings: Mapping[str, Any]) -> bool:
    """Whether the model with this config.json has BERT's own layers."""
    return (
        settings.get("model_type") in ("bert", "roberta", "xlm-roberta", "camembert")
        and settings.get("hidden_act", "gelu") == "gelu"
        and not settings.get("is_decoder")
        and settings.keys() >= {"num_hidden_layers", "num_attention_heads"}
    )


def settled_precision(recipe: Recipe, recall: Callable[..., list[Any]], device: str) -> Precision:
    """For `auto`, the most exact precision in which most of the corpus is cached, else the
    fastest that is faithful to this encoder."""
    cached = partial(recall, "precision", revision=recipe.revision)
    if recipe.precision == "int8" and not cached(precision="int8"):
        check_int8(recipe)  # before the cache learns of a precision that it can never hold
        if (cosine := shortfall(recipe)) is not None:
            log.warning("%s. --set precision=auto avoids that.", _strays(recipe, cosine))
    if recipe.precision != "auto":
        return recipe.precision
    papers = recipe.name == "paper"
    usable: list[Precision] = [
        each for each in cached(serving=True) if not (papers and each == "int8")
    ]
    if usable:
        return min(usable, key=get_args(Precision).index)
    chosen = fastest(device, int8=not papers and _covered(recipe))
    if chosen == "int8" and (cosine := shortfall(recipe)) is not None:
        chosen = fastest(device, int8=False)
        log.info("%s, so it runs in %s.", _strays(recipe, cosine), chosen)
    return chosen


def fastest(device: str, *, int8: bool) -> Precision:
    if int8 and hardware.int8_is_fastest(device) and _runs("int8"):
        return "int8"
    if hardware.fastest_precision(device) == "bfloat16" and (_on_gpu(device) or _runs("bfloat16")):
        return "bfloat16"
    return "float32"


def precision_here(trained: Precision, device: str) -> Precision:
    """In which to encode for a model that was trained on states in `trained`."""
    if trained == "int8":
        lacking = _on_gpu(device) or not _has_int8()
    else:
        lacking = trained == "bfloat16" and fastest(device, int8=False) != trained
    if not lacking:
        return trained
    log.info("Encoding in float32, as this device has no %s; scores move slightly.", trained)
    return "float32"


def check_int8(recipe: Recipe) -> None:
    if not _covered(recipe):
        raise CohpipeError(
            f"precision = int8 works for BERT, RoBERTa and XLNet encoders, and {recipe.encoder} "
            "is none of them. Use --set precision=auto."
        )
    if not _has_int8():
        raise CohpipeError(
            "precision = int8 needs an x86 processor with AVX2, on which torch's int8 kernels "
            "run. This is none. Use --set precision=float32."
        )


def _strays(recipe: Recipe, cosine: float) -> str:
    return (
        f"In int8, {recipe.encoder} strays from float32 (a centred cosine of {cosine:.4f}, "
        f"below {FAITHFUL})"
    )


def _on_gpu(device: str) -> bool:
    return device == "cuda" or hardware.resolve_device(device) != "cpu"


def _has_int8() -> bool:
    return hardware.has_int8() and _runs("int8")


def _runs(precision: Precision) -> bool:
    """A trial of the encoder's own linear layer, on the processor."""
    from cohpipe.encoding.blocks import Linear

    def linear(rows: Any, weight: Any) -> Any:
        return Linear({".weight": weight, ".bias": weight[0] * 0}, [""], precision)(rows)

    return hardware.multiplies(linear, "float32" if precision == "int8" else precision)


def _covered(recipe: Recipe) -> bool:
    return can_pack(encoder_of(recipe).settings())
