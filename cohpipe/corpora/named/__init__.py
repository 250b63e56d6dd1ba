"""The corpora known by name. Each reader gives a table and the flags that its papers imply."""

from collections.abc import Callable

from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.named import asap, cohesentia, ellipse, gcdc, nyt, toefl
from cohpipe.corpora.raw import RawCorpus

READERS: dict[str, Callable[[CorpusSpec], RawCorpus]] = {
    "gcdc": gcdc.read,
    "toefl": toefl.read,
    "nyt": nyt.read,
    "asap": asap.read,
    "ellipse": ellipse.read,
    "cohesentia": cohesentia.read,
}
