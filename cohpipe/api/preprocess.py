"""preprocess."""

from cohpipe.api.request import Request
from cohpipe.corpora.corpus import Corpus
from cohpipe.pipeline.items import Item
from cohpipe.pipeline.offline import Preprocessed, fill_cache


def preprocess(request: Request) -> tuple[Corpus, Preprocessed]:
    request.load_recipe()  # a mistake in the flags shows before a large corpus is read
    corpus = request.read()
    ready = request.method == "ready"
    plan = request.ready_plan() if ready else request.plan(corpus=corpus)
    wanted = ("pool", "parts") if ready else ("pool",)
    return corpus, fill_cache(plan, items_of(corpus), request.execution, wanted=wanted)


def items_of(corpus: Corpus) -> list[Item]:
    return [Item(each.text, each.where) for each in corpus.documents if each.text]
