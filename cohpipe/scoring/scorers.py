"""Scoring and explaining documents with a run's models."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
import torch

from cohpipe.corpora.corpus import ONE_GROUP, Document
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.consistency import pooled_theta
from cohpipe.evaluation.explanation import Explanation
from cohpipe.heads.model import model_inputs
from cohpipe.inputs import steps_of
from cohpipe.preprocessing.encoding.encoder import Encoder
from cohpipe.preprocessing.pipeline import Pipeline
from cohpipe.preprocessing.plan import Plan, other_files
from cohpipe.ready.weights import scorer_for
from cohpipe.runs.run import Run
from cohpipe.scoring.ensemble import Choice, Ensemble, head_of
from cohpipe.scoring.explaining import explanation, with_attention, with_faults, with_theta
from cohpipe.scoring.flags import Usual, flags
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.reading import Reading, read_chunks
from cohpipe.store.keys import document_key

_Read = Callable[[Sequence[Document]], Iterator[list[Reading]]]
_Scored = tuple[int, Reading, Prediction]


class RunScorer:
    """A run's models. `plan` is its recipe, as found on this machine.

    `read` stands in for its own reading of texts, where several scorers share that.
    """

    def __init__(
        self, run: Run, plan: Plan, device: str, head: str | None, read: _Read | None = None
    ) -> None:
        self.runs: tuple[Run, ...] = (run,)  # one for each trait
        self._read = read or self.read
        self.run, self._device, self._head = run, device, head_of(run, head)
        self._tuned = run.record.kind == "finetune"
        self._inputs = model_inputs(self._head, run.record.protocol)
        plan = plan.including(steps_of(self._inputs), device)
        as_trained = replace(plan, ordered=run.record.kind == "shuffle-test")
        for step in plan.keys.keys() & run.record.keys.keys() - {"split", "parse"}:  # those warn
            if other_files(as_trained, run.record.recipe, run.record.keys, step):
                raise CohpipeError(
                    f"The files that the {step} step reads are not those that {run.folder} was "
                    "trained with. Restore them, or train again."
                )
        if scorer_for(plan.recipe):  # for the faults in an explanation
            plan = plan.including(["parts"], device)
        self._plan = replace(plan, root=None) if self._tuned else plan
        self.pipeline = Pipeline(self._plan, device, write=False)
        self._usual = {group: Usual.of(run, group) for group in run.record.groups}
        self._ensembles: dict[Choice, Ensemble] = {}
        self._encoder_of: Choice | None = None

    def predict(
        self, documents: Sequence[Document], fold: int | None = None, *, held_out: bool = False
    ) -> list[Prediction]:
        """With `held_out`, a training text is scored by a model that did not train on it."""
        choices = [choice for choice, _ in self._choose(documents, fold, held_out)]
        found = {at: prediction for at, _, prediction in self._scored(documents, choices)}
        return [found[at] for at in range(len(documents))]

    def explain(self, documents: Sequence[Document], fold: int | None = None) -> list[Explanation]:
        chosen, found = self._choose(documents, fold, held_out=True), {}
        for at, reading, prediction in self._scored(documents, [choice for choice, _ in chosen]):
            (choice, model), pooled = chosen[at], reading.pooled
            found[at] = replace(explanation(reading, prediction, model), trained=True)
            if pooled is not None and choice is not None:
                tree = self.run.record.protocol.transformer == "tree"
                found[at] = with_attention(found[at], pooled, self._ensembles[choice].models, tree)
                found[at] = self._with_theta(found[at], prediction, choice.group)
        explained = [found[at] for at in range(len(documents))]
        if "parts" not in self._plan.keys:
            return explained
        judged = chain.from_iterable(read_chunks(self.pipeline, documents, ["parts", "parse"]))
        pairs = zip(explained, judged, strict=True)
        return [with_faults(each, reading) if each.sentences else each for each, reading in pairs]

    def read(self, documents: Sequence[Document]) -> Iterator[list[Reading]]:
        return read_chunks(self.pipeline, documents, ["pool"], self._inputs)

    def count_seen(self, documents: Sequence[Document], fold: int | None) -> int:
        """How many of these texts trained or validated a fold that `predict` uses."""
        rows, fold = self.run.folds, 0 if fold is None and self._tuned else fold
        learnt = (rows["part"] != "test") & (fold is None or rows["fold"] == fold)
        known = set(self.run.documents["key"][rows["document"][learnt]])
        return sum(document_key(each.text) in known for each in documents)

    @cached_property
    def _parts(self) -> dict[tuple[str, str], dict[int, str]]:
        """By group and text key, a training text's part in each fold."""
        folds, parts = self.run.folds, defaultdict[tuple[str, str], dict[int, str]](dict)
        keys = self.run.documents["key"][folds["document"]]
        for key, group, fold, part in zip(
            keys, *(folds[k] for k in ("group", "fold", "part")), strict=True
        ):
            parts[group, key][int(fold)] = part
        return dict(parts)

    def _choose(
        self, documents: Sequence[Document], fold: int | None, held_out: bool
    ) -> list[tuple[Choice | None, str]]:
        """Each document's models, and a sentence that says which they are."""
        groups, parts = self.run.record.groups, self._parts if held_out else {}
        chosen: list[tuple[Choice | None, str]] = []
        for document in documents:
            lone = len(groups) == 1 and ONE_GROUP in (groups[0], document.group)
            group = groups[0] if lone else document.group
            if group not in groups:
                chosen.append((None, "No model of the run fits this text's group."))
                continue
            seen = parts.get((group, document_key(document.text)), {})
            chosen.append(self._choice(group, fold, seen))
        return chosen

    def _choice(
        self, group: str, fold: int | None, seen: dict[int, str]
    ) -> tuple[Choice | None, str]:
        kept = self.run.kept(group)
        folds = sorted({number for number, _ in kept})
        if fold is not None and fold not in folds:
            raise CohpipeError(
                f"{self.run.folder} has no fold {fold}. Give --fold 0 to {folds[-1]}."
            )
        if fold is None and seen:
            rank = {"test": 0, "unseen": 1, "validation": 2, "train": 3}
            fold = min(folds, key=lambda number: rank[seen.get(number, "unseen")])
        models = tuple(model for model in kept if fold in (None, model[0]))
        models = models[:1] if self._tuned else models
        name, run = f"{self.run.record.head} model", f"of the run {self.run.name}"
        if len({number for number, _ in models}) > 1:
            return Choice(group, models), f"The mean of {len(models)} {name}s {run}."
        relation = {
            "train": ", which trained on this text",
            "validation": ", which did not train on this text but chose its epoch with it",
        }.get(seen.get(models[0][0], ""), ", which did not train on this text")
        return Choice(group, models), f"The {name} of fold {models[0][0]} {run}{relation}."

    def _scored(
        self, documents: Sequence[Document], choices: Sequence[Choice | None]
    ) -> Iterator[_Scored]:
        for at in (at for at, choice in enumerate(choices) if choice is None):
            known = ", ".join(self.run.record.groups)
            reason = f'unknown group "{documents[at].group}": choose one of {known} with --group'
            yield at, Reading(documents[at]), Prediction(documents[at].id, flags=(reason,))
        # Fine-tuned models each have their own encoder; all others share one pass.
        passes: dict[Choice | None, list[int]] = {}
        for at, choice in enumerate(choices):
            if choice is not None:
                passes.setdefault(choice if self._tuned else None, []).append(at)
        for tuned, positions in passes.items():
            self._put_encoder(tuned)
            places = iter(positions)
            for chunk in self._read([documents[at] for at in positions]):
                by_choice: dict[Choice | None, list[tuple[int, Reading]]] = {}
                for each, at in zip(chunk, places, strict=False):
                    if each.pooled is None:
                        yield at, each, Prediction(each.document.id, flags=(each.why_unscored,))
                    else:
                        by_choice.setdefault(choices[at], []).append((at, each))
                for choice, members in by_choice.items():
                    yield from self._apply(choice, members) if choice else ()

    def _apply(self, choice: Choice, members: list[tuple[int, Reading]]) -> Iterator[_Scored]:
        usual = self._usual[choice.group]
        predictions = self._ensemble(choice).predict([r.pooled for _, r in members if r.pooled])
        for (at, reading), prediction in zip(members, predictions, strict=True):
            raised = flags(reading.prose, usual, reading.pooled) if reading.prose else ()
            yield at, reading, replace(prediction, id=reading.document.id, flags=raised)

    def _ensemble(self, choice: Choice) -> Ensemble:
        if choice not in self._ensembles:
            self._ensembles[choice] = Ensemble(self.run, self._head, choice, self._device)
        return self._ensembles[choice]

    def _put_encoder(self, choice: Choice | None) -> None:
        if choice is None or choice == self._encoder_of:
            return
        protocol, weights = self.run.record.protocol, self._ensemble(choice).tuned
        if self._encoder_of is None:
            recipe = replace(self._plan.recipe, precision=protocol.train_precision)
            encoder = Encoder(recipe, self._device, trainable=protocol.unfreeze > 0)
            self.pipeline = Pipeline(self._plan, self._device, write=False, encoder=encoder)
        with torch.no_grad():
            for name, parameter in self.pipeline.encoder.top_parameters(protocol.unfreeze).items():
                parameter.copy_(weights[name])
        self._encoder_of = choice

    def _with_theta(
        self, explained: Explanation, prediction: Prediction, group: str
    ) -> Explanation:
        """Theta of the text's own score or, without one, of its predicted score."""
        record, table = self.run.record, self.run.training_texts(group)
        source, labels = "the training texts", table["label"]
        if record.task == "classification":
            name = record.class_name(explained.label) or str(prediction.prediction)
            same, source = labels == record.classes.index(name), f"{source} labelled {name}"
        elif record.task == "regression" and prediction.score is not None:
            scale = record.scales[group]
            own = explained.label if isinstance(explained.label, float) else prediction.score
            points = np.array([scale.nearest(label) for label in labels])
            point = points[np.abs(points - own).argmin()]
            same, source = np.abs(labels - point) <= scale.step / 2, f"{source} scored {point:.15g}"
        else:
            same = np.ones(len(labels), dtype=bool)
        theta = pooled_theta(table["similarity"][same], table["sentences"][same])
        return (
            with_theta(explained, theta, source) if theta and explained.similarities else explained
        )
