"""The cached steps. Each is one file here and one line in `STEPS`, after its parents."""

from collections.abc import Iterable

from cohpipe.pipeline.steps.base import Step
from cohpipe.pipeline.steps.coreference import CoreferenceStep
from cohpipe.pipeline.steps.encode import EncodeStep
from cohpipe.pipeline.steps.lower import LowerStep
from cohpipe.pipeline.steps.paragraphs import ParagraphsStep
from cohpipe.pipeline.steps.parse import ParseStep
from cohpipe.pipeline.steps.parts import PartsStep
from cohpipe.pipeline.steps.pool import PoolStep
from cohpipe.pipeline.steps.split import SplitStep
from cohpipe.pipeline.steps.words import WordsStep
from cohpipe.settings.recipe import Recipe

STEPS: dict[str, Step] = {
    "split": SplitStep(),
    "parse": ParseStep(),
    "coreference": CoreferenceStep(),
    "encode": EncodeStep(),
    "pool": PoolStep(),
    "parts": PartsStep(),
    "words": WordsStep(),
    "paragraphs": ParagraphsStep(),
    "lower": LowerStep(),
}


def lineage(names: Iterable[str], recipe: Recipe) -> list[str]:
    """These steps and all their ancestors, parents first."""
    found = set(names)
    for name in reversed(STEPS):
        if name in found:
            found.update(STEPS[name].parents_in(recipe))
    return [name for name in STEPS if name in found]
