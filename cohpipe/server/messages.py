"""The bodies of requests and answers, as OpenAPI describes them."""

from collections.abc import Sequence

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field

from cohpipe import limits
from cohpipe.evaluation.explanation import Fault, Link, Parts, Span


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[str] = Field(
        fail_fast=True,
        description=f"Up to {limits.REQUEST_TEXTS:,}, of {limits.SERVED_CHARACTERS:,} characters.",
        examples=[["The kettle boiled. Its whistle woke the cat."]],
    )
    group: str | None = Field(None, description="Needed for a run with several groups.")


class _Document(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str = Field(description="The text's place in the request, from 1.")
    prediction: float | str | None = Field(None, description="Null if `flags` forbids a score.")
    grade: float | str | None = Field(None, description="With a run, the value to grade with.")
    caution: str | None = Field(None, description="Why the run is not fit to grade with.")


class ScoredText(_Document):
    """A row of `cohpipe score`, with the four parts, or of `cohpipe predict`."""

    order: float | None = None
    topic: float | None = None
    repetition: float | None = None
    fluency: float | None = None
    flags: str = Field(description="Reasons to doubt the score, joined by semicolons.")


class ExplainedText(_Document):
    """A document of `cohpipe explain --json`."""

    parts: Parts
    checked: bool = Field(description="Whether faults were looked for.")
    faults: list[Fault]
    sentences: list[Span]
    links: list[Link]
    flags: list[str]


class Scores(BaseModel):
    documents: list[ScoredText]


class Explanations(BaseModel):
    documents: list[ExplainedText]


def check_sizes(texts: Sequence[str]) -> None:
    if len(texts) > limits.REQUEST_TEXTS:
        raise HTTPException(
            413,
            f"There are {len(texts):,} texts, and the limit is {limits.REQUEST_TEXTS:,}. "
            "Send them in several requests.",
        )
    for at, text in enumerate(texts):
        if len(text) > limits.SERVED_CHARACTERS:
            raise HTTPException(
                413,
                f"{f'texts[{at}]' if len(texts) > 1 else 'The text'} has {len(text):,} characters, "
                f"and the limit is {limits.SERVED_CHARACTERS:,}. Split it, or use `cohpipe score`.",
            )
