"""The whole pipeline on the bundled texts."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from cohpipe.api import training
from cohpipe.api.explain import explain
from cohpipe.api.preprocess import preprocess
from cohpipe.api.request import Request
from cohpipe.corpora.corpus import CorpusSpec
from cohpipe.corpora.demo import demo_rows
from cohpipe.evaluation.explanation import Explanation
from cohpipe.files import check_writable, write_output
from cohpipe.pipeline.offline import Preprocessed
from cohpipe.reports.explain_page import explain_page
from cohpipe.reports.rows import write_rows

BROKEN = (
    "Our school planted an orchard behind the sports hall last spring. The pupils chose twelve "
    "apple trees and dug the holes themselves. Each class now waters one of the trees during dry "
    "weeks. The central bank raised interest rates to slow inflation. The first apples should be "
    "ready in three years. The pupils chose twelve apple trees and dug the holes."
)


@dataclass(frozen=True)
class Demo:
    example: Explanation  # of `BROKEN`, by the ready scorer
    corpus: str
    first: Preprocessed
    first_seconds: float
    second: Preprocessed
    second_seconds: float
    result: training.Result
    page: str


def demo(request: Request, folder: Path) -> Demo:
    """The texts, the run and a page of explanations go into `folder`."""
    rows, corpus, page = demo_rows(), folder / "demo.csv", folder / "explain.html"
    check_writable(page)
    write_rows(corpus, rows)
    alone = replace(request, recipe="tiny", data=[BROKEN])
    [example] = explain(None, alone)
    spec = CorpusSpec(
        str(corpus), text_column="text", label_column="label", id_column="id", fold_by="source"
    )
    request = replace(request, spec=replace(spec, scale=(1, 3, 1)), recipe="tiny")
    passes = []
    for _ in range(2):
        started = time.perf_counter()
        passes.append((preprocess(request)[1], time.perf_counter() - started))
    result = cast(training.Result, training.train(request, training.Training(runs=folder)))
    ids = [row["id"] for row in rows[:3]]
    explained = explain(Path(result.run), request, ids=ids, head=None, fold=None, group=None)
    write_output(page, explain_page(explained).encode())
    return Demo(example, str(corpus), *passes[0], *passes[1], result, str(page))
