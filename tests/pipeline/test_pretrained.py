import re

import numpy as np
import pytest

import cohpipe
from cohpipe.text.coreference import Resolver, fetched


@pytest.mark.pretrained
def test_the_paper_recipe_on_its_real_weights():
    text = "The old mill stood by the river. The mill had lost its wheel. Nobody repaired it."
    item = cohpipe.dataset([text], recipe="paper")[0]
    assert (item["sentences"].shape, item["foci"].shape) == ((3, 768), (2, 768))
    assert np.isfinite(item["foci"]).all()
    assert cohpipe.explain(text, recipe="paper", method="flow").links[0].focus == (
        "The old mill",
        "The mill",
    )


@pytest.mark.pretrained
def test_coreference_on_its_real_weights():
    pytest.importorskip("peft")
    text = "The miller repaired the wheel. He was tired."
    words = [word.span() for word in re.finditer(r"\w+|\S", text)]
    chains = Resolver(fetched(""), "cpu")(text, [words[:6], words[6:]])
    assert ["The miller", "He"] in [[text[start:end] for start, end in chain] for chain in chains]
    explained = cohpipe.explain(text, recipe="tiny", settings={"coreference": True})
    assert explained.links[0].focus == ("The miller", "He")
