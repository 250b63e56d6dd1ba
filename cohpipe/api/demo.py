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
from cohpipe.files import check_writable, write_output
from cohpipe.preprocessing.offline import Preprocessed
from cohpipe.reports.explain_page import explain_page
from cohpipe.reports.rows import write_rows


@dataclass(frozen=True)
class Demo:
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
    return Demo(str(corpus), *passes[0], *passes[1], result, str(page))
