"""The units of the offline stage: an item is a text to process, a chunk a shard's worth."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from cohpipe.store.keys import document_key

CHUNK_CHARACTERS = 150_000

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class Item:
    text: str
    where: str = "the text"
    order: tuple[int, ...] | None = None  # of its sentences, for the shuffle test

    @cached_property
    def text_key(self) -> str:
        return document_key(self.text)

    @cached_property
    def pool_key(self) -> str:
        """Its name in the steps that store each order of a text."""
        return self.text_key if self.order is None else document_key(self.text, self.order)


def chunks(
    things: Iterable[Thing], characters: Callable[[Thing], int], most: int
) -> Iterator[list[Thing]]:
    """Runs of at most `most` things and, unless one alone has more, of bounded text."""
    chunk: list[Thing] = []
    total = 0
    for thing in things:
        if chunk and (len(chunk) >= most or total + characters(thing) > CHUNK_CHARACTERS):
            yield chunk
            chunk, total = [], 0
        chunk.append(thing)
        total += characters(thing)
    if chunk:
        yield chunk
