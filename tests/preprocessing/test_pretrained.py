import numpy as np
import pytest

import cohpipe


@pytest.mark.pretrained
def test_the_paper_recipe_on_its_real_weights():
    text = "The old mill stood by the river. The mill had lost its wheel. Nobody repaired it."
    item = cohpipe.dataset([text], recipe="paper")[0]
    assert (item["sentences"].shape, item["foci"].shape) == ((3, 768), (2, 768))
    assert np.isfinite(item["foci"]).all()
    assert cohpipe.explain(text, recipe="paper").links[0].focus == ("The old mill", "The mill")
