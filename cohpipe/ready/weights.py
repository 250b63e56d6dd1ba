"""A ready scorer's file, and finding the one for a recipe. Imports no torch."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from cohpipe.errors import CohpipeError
from cohpipe.files import checksum
from cohpipe.ready.calibration import Calibration
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.settings.recipe import Recipe

FORMAT = 2
# Runs of the head `links` name these files. Better weights get a new name, and these stay.
SHIPPED = {
    name: Path(__file__).with_name(f"{name}.safetensors")
    for name in ("lite-1", "tiny-1", "lite-2", "tiny-2")
}
HOW_TO_FIT = "`cohpipe fit --corpus PROSE --out FILE.safetensors` fits one, for --scorer FILE."


@dataclass(frozen=True)
class Fitted:
    """What a ready scorer was fitted on, and so must read."""

    encoder: str
    revision: str
    layers: tuple[int, ...]
    lowercase: bool
    features: int  # of each subword
    corpus: str
    examples: int

    def reads_as(self, recipe: Recipe) -> bool:
        ours = (self.encoder, self.layers, self.lowercase)
        return ours == (recipe.encoder, recipe.layers, recipe.lowercase)


@dataclass(frozen=True)
class Weights:
    fitted: Fitted
    arrays: Mapping[str, NDArray[Any]]
    # The kinds of fault that it finds, so that a file from before a kind lacks only that kind.
    kinds: Mapping[str, Calibration] = field(default_factory=dict)
    format: int = FORMAT

    @cached_property
    def checksum(self) -> str:
        kinds = json.dumps(self._kinds).encode() if self.kinds else b""
        return checksum(b"".join(self.arrays[n].tobytes() for n in sorted(self.arrays)) + kinds)

    @property
    def further_models(self) -> list[str]:
        asking = (name for name, each in self.kinds.items() if each.asked_from is not None)
        return sorted({FAULT_KINDS[name].consults for name in asking})

    @property
    def _kinds(self) -> dict[str, object]:
        return {name: asdict(each) for name, each in self.kinds.items()}

    def to_bytes(self) -> bytes:
        record = {"format": self.format, "fitted": asdict(self.fitted), "kinds": self._kinds}
        return save(
            dict(self.arrays), {"cohpipe": json.dumps(record | {"checksum": self.checksum})}
        )


def read_weights(scorer: str) -> Weights:
    """`scorer` is the name of a shipped one, or the path of a file."""
    return _shipped(scorer) if scorer in SHIPPED else _read(Path(scorer))


def scorer_for(recipe: Recipe) -> str | None:
    """The scorer that the recipe names, else the newest shipped one for its encoder."""
    fitting = (name for name in reversed(SHIPPED) if _shipped(name).fitted.reads_as(recipe))
    return recipe.scorer or next(fitting, None)


def with_scorers_encoder(recipe: Recipe) -> Recipe:
    fitted = read_weights(recipe.scorer).fitted
    if fitted.reads_as(recipe):
        return recipe
    return replace(
        recipe,
        encoder=fitted.encoder,
        revision="",
        layers=fitted.layers,
        lowercase=fitted.lowercase,
    )


@cache
def _shipped(name: str) -> Weights:
    return _read(SHIPPED[name])


def _read(path: Path) -> Weights:
    if not path.is_file():
        raise CohpipeError(
            f"There is no scorer at {path}. Give --scorer {' or '.join(SHIPPED)}, or a file: "
            f"{HOW_TO_FIT}"
        )
    damaged = CohpipeError(f"{path} is no ready scorer, or is damaged. {HOW_TO_FIT}")
    try:
        with safe_open(path, "numpy") as file:
            record = json.loads((file.metadata() or {})["cohpipe"])
            if record["format"] > FORMAT:
                raise CohpipeError(
                    f"{path} has format {record['format']}, from a newer cohpipe; this one reads "
                    f"up to format {FORMAT}. Upgrade cohpipe."
                )
            fitted = Fitted(**{**record["fitted"], "layers": tuple(record["fitted"]["layers"])})
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            kinds = {name: Calibration(**each) for name, each in record.get("kinds", {}).items()}
            weights = Weights(fitted, arrays, kinds, record["format"])
    except (SafetensorError, LookupError, ValueError, TypeError) as error:
        raise damaged from error
    if weights.checksum != record.get("checksum"):
        raise damaged
    if unknown := weights.kinds.keys() - FAULT_KINDS.keys():
        raise CohpipeError(
            f'{path} finds the kind of fault "{min(unknown)}", which this cohpipe lacks. Upgrade '
            "cohpipe, or fit the scorer again."
        )
    return weights
