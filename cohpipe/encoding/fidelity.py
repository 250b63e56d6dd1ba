"""How close int8 keeps an encoder to float32. That depends on its weights, so it is measured."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cohpipe.errors import CohpipeError
from cohpipe.files import fingerprint, read_sealed, write_sealed
from cohpipe.seeding import own_generator
from cohpipe.settings.recipe import Recipe
from cohpipe.version import __version__

FORMAT = 1  # of a remembered figure
FAITHFUL = 0.99  # the centred cosine from which `auto` takes int8

# The shipped recipes, by commit and layers. A commit fixes the weights, so the tests measure these
# and no command has to wait for it.
MEASURED_IN_TESTS = {
    ("e2da8e2f811d1448a5b465c236feacd80ffbac7b", (8,)): "FacebookAI/roberta-base",
    ("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", (4,)): "sentence-transformers/all-MiniLM-L6-v2",
}

# Not the sentences that calibrate int8, on which it would look better than it is.
TRIAL = (
    "Our town closed its only swimming pool in March, after the roof began to leak.",
    "The council says that repairs would cost 800,000 pounds, which it does not have.",
    "Many people was angry, because there kids learned to swim their.",
    "So a retired plumber, Ana Whitfield, climbed up to look for herself.",
    '"It needs six panels and a weekend," she told the local paper.',
    "Could volunteers really do the work safely?",
    "Engineers are not sure: chlorine corrodes steel, and the beams were last tested in 1998.",
    "In the meantime, the school takes its pupils to the lake by bus.",
)


def shortfall(recipe: Recipe) -> float | None:
    """int8's centred cosine for the recipe's encoder, if that is too low.

    Measuring loads the encoder twice, so the user's cache folder remembers the figure.
    """
    if not recipe.lowercase and (recipe.revision, recipe.layers) in MEASURED_IN_TESTS:
        return None
    read = recipe.revision, recipe.layers, recipe.lowercase
    path = _folder() / f"int8-{fingerprint([*read, TRIAL, __version__])[:16]}.json"
    cosine = None
    with suppress(OSError):  # the home folder may be closed to this process
        cosine = (read_sealed(path, FORMAT) or {}).get("cosine")
    if cosine is None:
        cosine = centred_cosine(recipe.encoder, *read)
        with suppress(CohpipeError):
            write_sealed(path, {"format": FORMAT, "cosine": cosine})
    return None if cosine >= FAITHFUL else float(cosine)


def _folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("cohpipe")


@lru_cache
def centred_cosine(encoder: str, revision: str, layers: tuple[int, ...], lowercase: bool) -> float:
    """The mean cosine between a sentence's vector in int8 and in float32.

    The mean of all sentences is subtracted first, as any two vectors look alike otherwise.
    """
    import torch

    from cohpipe.encoding.encoder import Encoder

    def vectors(recipe: Recipe) -> torch.Tensor:
        with own_generator():
            model = Encoder(recipe, "cpu")
        sentences = [model.tokenizer.sentence(text) for text in TRIAL]
        states = next(model([sentences])).values
        return torch.stack([own.mean(0) for own in states.split([*map(len, sentences)])])

    recipe = Recipe(
        encoder=encoder, revision=revision, layers=layers, lowercase=lowercase, window="document"
    )
    exact, ours = (vectors(replace(recipe, precision=each)) for each in ("float32", "int8"))
    return float(torch.cosine_similarity(ours - exact.mean(0), exact - exact.mean(0)).mean())
