"""The inputs that a head computes itself, for training.

They stay out of the cache, which cannot know what a user's function depends on.
"""

from functools import cache
from typing import Any

from numpy.typing import NDArray

from cohpipe.heads.own_inputs import OwnInput
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.plan import Plan
from cohpipe.text.prose import Prose


@cache  # cleared for each run
def computed(plan: Plan, items: tuple[Item, ...], name: str, own: OwnInput) -> list[NDArray[Any]]:
    """Each item's rows, from its cached sentences in the item's order."""
    store, found = plan.open_stores()["split"], []
    store.refresh()
    for chunk in chunks(items, lambda item: len(item.text), 1024):
        for item, split in zip(chunk, store.read([each.text_key for each in chunk]), strict=True):
            sentences = Prose.of(item.text, split).sentences
            ordered = [sentences[at] for at in item.order] if item.order else sentences
            found.append(own.rows(name, item.text, ordered, item.where))
    return found
