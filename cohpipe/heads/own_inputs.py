"""Inputs that a user's head computes from the text itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohpipe.errors import CohpipeError
from cohpipe.inputs import INPUTS


@dataclass(frozen=True)
class OwnInput:
    """`function(text, sentences)` gives `width` numbers: for each sentence if the head names it
    `own_sentences`, and once if it names it `own_document`."""

    function: Callable[[str, list[str]], ArrayLike]
    width: int = 1

    def rows(
        self, name: str, text: str, sentences: Sequence[str], where: str
    ) -> NDArray[np.float32]:
        """As the cache has an input: [rows, width]."""
        shape = (len(sentences), self.width) if INPUTS[name].axis else (self.width,)
        try:
            values = np.array(self.function(text, list(sentences)), dtype=np.float32)
        except Exception as error:  # the user's function may raise anything
            raise CohpipeError(
                f"{where}: the head's {name} failed with {type(error).__name__}: {error}. "
                "Its function must give numbers for any text."
            ) from error
        if values.shape != shape and (*values.shape, 1) != shape:
            raise CohpipeError(
                f"{where}: the head's {name} gave shape {list(values.shape)}, not {list(shape)}. "
                "Mend its function, or the width of its OwnInput."
            )
        if not np.isfinite(values).all():
            raise CohpipeError(
                f"{where}: the head's {name} gave NaN, None or infinity. Give a number in its "
                "place, and mark it as missing in a further column."
            )
        return values.reshape(-1, self.width)
