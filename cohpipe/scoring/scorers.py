"""Scoring and explaining documents with a run's models."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
import torch

from cohpipe.corpora.corpus import ONE_GROUP, Document
from cohpipe.encoding.encoder import Encoder
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.consistency import pooled_theta
from cohpipe.evaluation.explanation import Explanation
from cohpipe.heads.model import model_inputs, own_inputs
from cohpipe.inputs import steps_of
from cohpipe.pipeline.plan import Plan, other_files
from cohpipe.pipeline.runner import Pipeline
from cohpipe.ready.weights import scorer_for
from cohpipe.runs.copies import copy_key
from cohpipe.runs.packing import CHANGE
from cohpipe.runs.run import Run
from cohpipe.runs.verdict import RunVerdict, verdict_of
from cohpipe.scoring.ensemble import Choice, Ensemble, head_of
from cohpipe.scoring.explaining import explanation, with_attention, with_faults, with_theta
from cohpipe.scoring.flags import Usual, flags
from cohpipe.scoring.prediction import Prediction
from cohpipe.scoring.reading import ReadDocument, read_chunks
from cohpipe.store.keys import document_key

TRAINING_TEXT = "a training text"

_Read = Callable[[Sequence[Document]], Iterator[list[ReadDocument]]]
_Scored = tuple[int, ReadDocument, Prediction]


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
        self._learnt: dict[Choice, set[str]] = {}
        self._encoder_of: Choice | None = None
        self._untuned: dict[str, torch.Tensor] = {}

    @cached_property
    def verdict(self) -> RunVerdict:
        return verdict_of(self.run)

    def predict(self, documents: Sequence[Document], fold: int | None = None) -> list[Prediction]:
        choices = self._choose(documents, fold)
        found = {at: prediction for at, _, prediction in self._scored(documents, choices)}
        return [found[at] for at in range(len(documents))]

    def explain(self, documents: Sequence[Document], fold: int | None = None) -> list[Explanation]:
        choices, found = self._choose(documents, fold), {}
        for at, reading, prediction in self._scored(documents, choices):
            choice, pooled = choices[at], reading.pooled
            found[at] = replace(explanation(reading, prediction, self._named(choice)), trained=True)
            if pooled is not None and choice is not None:
                tree = self.run.record.protocol.transformer == "tree"
                found[at] = with_attention(found[at], pooled, self._ensembles[choice].models, tree)
                found[at] = self._with_theta(found[at], prediction, choice.group)
        explained = [found[at] for at in range(len(documents))]
        if "parts" not in self._plan.keys:
            return explained
        judged = chain.from_iterable(read_chunks(self.pipeline, documents, ["parts"]))
        pairs = zip(explained, judged, strict=True)
        return [with_faults(each, reading) if each.sentences else each for each, reading in pairs]

    def read(self, documents: Sequence[Document]) -> Iterator[list[ReadDocument]]:
        computed = own_inputs(self._head, self._inputs)

        def with_own(each: ReadDocument) -> ReadDocument:
            if not (each.pooled and each.prose):
                return each
            given = each.document.text, each.prose.sentences, each.document.where
            rows = {name: own.rows(name, *given) for name, own in computed.items()}
            return replace(each, pooled={**each.pooled, **rows})

        for chunk in read_chunks(self.pipeline, documents, ["pool"], self._inputs):
            yield [*map(with_own, chunk)]

    def _choose(self, documents: Sequence[Document], fold: int | None) -> list[Choice | None]:
        """Each document's models, which depend on its group and never on its text."""
        groups = self.run.record.groups

        def choice(asked: str) -> Choice | None:
            group = groups[0] if len(groups) == 1 and ONE_GROUP in (groups[0], asked) else asked
            if group not in groups:
                return None
            return Choice(group, tuple(self.run.scoring_models(group, fold)))

        choices = {group: choice(group) for group in {each.group for each in documents}}
        return [choices[each.group] for each in documents]

    def _named(self, choice: Choice | None) -> str:
        """A sentence that says which models these are."""
        if choice is None:
            return "No model of the run fits this text's group."
        name, run = f"{self.run.record.head} model", f"of the run {self.run.name}"
        if len({fold for fold, _ in choice.models}) > 1:
            return f"The mean of {len(choice.models)} {name}s {run}."
        return f"The {name} of fold {choice.models[0][0]} {run}."

    def _has_learnt(self, choice: Choice, text: str) -> bool:
        """Whether a copy of the text trained or validated one of these models."""
        if choice not in self._learnt:
            parts = (
                self.run.part(choice.group, f, "train", "validation") for f, _ in choice.models
            )
            self._learnt[choice] = set(self.run.copy_keys[np.concatenate(list(parts))])
        # Before format 3, a run knew a text only by its exact wording.
        exact = map(document_key, (text, re.sub("[ \t]+", " ", text)))
        return not self._learnt[choice].isdisjoint([copy_key(text), *exact])

    def _scored(
        self, documents: Sequence[Document], choices: Sequence[Choice | None]
    ) -> Iterator[_Scored]:
        for at in (at for at, choice in enumerate(choices) if choice is None):
            known = ", ".join(self.run.record.groups)
            reason = f'unknown group "{documents[at].group}": choose one of {known} with --group'
            yield at, ReadDocument(documents[at]), Prediction(documents[at].id, flags=(reason,))
        # Fine-tuned models each have their own encoder; all others share one pass.
        passes: dict[Choice | None, list[int]] = {}
        for at, choice in enumerate(choices):
            if choice is not None:
                passes.setdefault(choice if self._tuned else None, []).append(at)
        for tuned, positions in passes.items():
            self._put_encoder(tuned)
            places = iter(positions)
            for chunk in self._read([documents[at] for at in positions]):
                by_choice: dict[Choice | None, list[tuple[int, ReadDocument]]] = {}
                for each, at in zip(chunk, places, strict=False):
                    if reason := self._why_unscored(each):
                        unscored = Prediction(each.document.id, flags=(reason,))
                        yield at, replace(each, pooled=None), unscored
                    else:
                        by_choice.setdefault(choices[at], []).append((at, each))
                for choice, members in by_choice.items():
                    yield from self._apply(choice, members) if choice else ()

    def _why_unscored(self, reading: ReadDocument) -> str:
        if (pooled := reading.pooled) is None:
            return reading.why_unscored
        size = max(len(pooled["sentence_spans"]), np.max(pooled.get("word_counts", 0)))
        too_long = (
            f"too long for this head (over {self._head.longest:,} sentences, or words in one)"
        )
        return too_long if size > self._head.longest else ""

    def _apply(self, choice: Choice, members: list[tuple[int, ReadDocument]]) -> Iterator[_Scored]:
        usual, caution = self._usual[choice.group], self.verdict.caution(choice.group)
        predictions = self._ensemble(choice).predict([r.pooled for _, r in members if r.pooled])
        for (at, reading), prediction in zip(members, predictions, strict=True):
            raised = reading.document.flags
            raised += flags(reading.prose, usual, reading.pooled) if reading.prose else ()
            raised += (TRAINING_TEXT,) * self._has_learnt(choice, reading.document.text)
            found = replace(prediction, id=reading.document.id, flags=raised, caution=caution)
            yield at, reading, found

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
            top = encoder.top_parameters(protocol.unfreeze)
            self._untuned = {name: each.detach().cpu().clone() for name, each in top.items()}
        with torch.no_grad():
            for name, parameter in self.pipeline.encoder.top_parameters(protocol.unfreeze).items():
                # Before format 3, a run held the tuned parameters themselves.
                whole = weights.get(name)
                parameter.copy_(
                    self._untuned[name] + weights[CHANGE + name] if whole is None else whole
                )
        self._encoder_of = choice

    def _with_theta(
        self, explained: Explanation, prediction: Prediction, group: str
    ) -> Explanation:
        """Theta of the text's own score or, without one, of its grade."""
        record, table = self.run.record, self.run.training_texts(group)
        source, labels = "the training texts", table["label"]
        if record.task == "classification":
            name = record.class_name(explained.label) or str(prediction.prediction)
            same, source = labels == record.classes.index(name), f"{source} labelled {name}"
        elif isinstance(prediction.grade, float):
            scale = record.scales[group]
            own = explained.label if isinstance(explained.label, float) else prediction.grade
            points = np.array([scale.nearest(label) for label in labels])
            point = points[np.abs(points - own).argmin()]
            same, source = np.abs(labels - point) <= scale.step / 2, f"{source} scored {point:.15g}"
        else:
            same = np.ones(len(labels), dtype=bool)
        theta = pooled_theta(table["similarity"][same], table["sentences"][same])
        return (
            with_theta(explained, theta, source) if theta and explained.similarities else explained
        )
