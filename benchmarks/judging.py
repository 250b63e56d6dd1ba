"""What the benchmarks of the ready scorer share: the scorer, and bootstrap intervals."""

import json
from dataclasses import replace

import numpy as np
from scipy.stats import spearmanr

from cohpipe.api.fit_texts import texts_by_part
from cohpipe.api.options import to_request
from cohpipe.api.score import untrained_scorer
from cohpipe.corpora.corpus import Document
from cohpipe.pipeline.runner import Pipeline

RESAMPLES = 1000
NO_SCORE = -1
# GUM's unedited genres
SPOKEN = ("conversation", "court", "interview", "podcast", "reddit", "vlog")


def documents_of(texts):
    return [Document(str(at), text) for at, text in enumerate(texts)]


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


class Bench:
    def __init__(self, given):
        self.data, self.methods, self.trials = given.data, given.methods, given.trials
        self.recipe, self.manuals = given.recipe, given.manuals
        options = {"recipe": given.recipe, "cache": given.cache, "scorer": given.scorer}
        self.request = to_request([], None, options).with_settings(precision=given.precision)
        self._scorers = {}

    def scorer(self, method):
        if method not in self._scorers:
            self._scorers[method] = untrained_scorer(replace(self.request, method=method))
        return self._scorers[method]

    def explain(self, texts, method="ready"):
        return self.scorer(method).explain(documents_of(texts))

    def scores(self, method, texts):
        """A text with too little to judge ranks last."""
        if method == "length":  # shorter texts are rated higher in both sets of ratings
            return np.array([-len(text.split()) for text in texts])
        found = self.scorer(method).predict(documents_of(texts))
        return np.array([NO_SCORE if each.score is None else each.score for each in found])

    def split(self, texts):
        pipeline = Pipeline(self.request.ready_plan(), "cpu", write=False)
        parts = texts_by_part(pipeline, documents_of(texts))
        return [text for part in parts.values() for text in part]

    def edited_gum(self):
        gum = lines_of(self.data / "gum/gum-dev.jsonl")
        return [each["text"] for each in gum if each["id"].split("_")[1] not in SPOKEN]

    def essays(self):
        return to_request("ellipse", None, {"data": self.data / "ellipse"}).read().documents


def with_interval(statistic, units, form="{:.2f}"):
    """A statistic of some rows, with its bootstrap interval over the rows' units."""
    groups = [np.flatnonzero(np.asarray(units) == unit) for unit in dict.fromkeys(units)]
    draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    values = [statistic(np.concatenate([groups[at] for at in draw])) for draw in draws]
    found = statistic(np.concatenate(groups)), *np.nanpercentile(values, [2.5, 97.5])
    return f"{form} [{form}, {form}]".format(*found)


def mean_of(values, units, form="{:.2f}"):
    return with_interval(lambda rows: np.mean(values[rows]), units, form)


def rho_of(labels, scores):
    return with_interval(lambda rows: spearmanr(labels[rows], scores[rows])[0], range(len(labels)))
