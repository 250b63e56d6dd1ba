"""What is to be trained, and the records and the folder that this gives a run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from cohpipe.corpora.corpus import Corpus
from cohpipe.evaluation.metrics import Target
from cohpipe.files import checksum, fingerprint
from cohpipe.hardware import fastest_precision
from cohpipe.heads.model import model_inputs, own_inputs
from cohpipe.heads.registry import find_head, source_hash
from cohpipe.inputs import steps_of
from cohpipe.pipeline.cached import CachedInputs
from cohpipe.pipeline.computed import computed
from cohpipe.pipeline.plan import Plan
from cohpipe.runs.identity import Data, identity, trait_identity
from cohpipe.runs.record import Kind, RunRecord
from cohpipe.settings.protocol import Protocol
from cohpipe.store.keys import document_key
from cohpipe.training.closed_form import BASELINE_INPUTS
from cohpipe.training.examples import output_count
from cohpipe.training.finetuning import check_start
from cohpipe.training.folds import folds_source
from cohpipe.training.groups import Group, Lists, with_trait
from cohpipe.version import __version__

LIBRARIES = ("torch", "transformers", "numpy")


@dataclass(frozen=True)
class Experiment:
    kind: Kind
    corpus: Corpus
    plan: Plan
    protocol: Protocol
    head: str
    fold_lists: Lists = None
    watch_test: bool = False
    start_from: Path | None = None
    folds_source: str = ""  # what tables call `fold_lists`, if they are not the authors'

    @property
    def steps(self) -> tuple[str, ...]:
        """The cached steps that the baselines and the head read."""
        return steps_of([*BASELINE_INPUTS, *model_inputs(find_head(self.head), self.protocol)])

    def settled(self, device: str) -> "Experiment":
        """With nothing left to `auto`."""
        tuning, protocol = self.kind == "finetune", self.protocol
        if protocol.train_precision == "auto":
            encoded = self.plan.recipe.precision  # int8 has no gradients
            precision = encoded if tuning and encoded != "int8" else fastest_precision(device)
            protocol = replace(protocol, train_precision=precision)
        if tuning:
            protocol = replace(protocol, bundle_seeds=1)
        plan = replace(self.plan, ordered=self.kind == "shuffle-test")
        return replace(self, protocol=protocol, plan=plan.including(self.steps, device))

    def place(
        self, groups: Sequence[Group], out: Path | None, runs: Path
    ) -> tuple[Path, str, list[RunRecord]]:
        """The run's folder, its identity, and a record for each trait. The cache must be full."""
        name = re.sub(r"\W+", "-", f"{Path(self.corpus.name).stem}-{self.head}", flags=re.ASCII)
        described = [self._described(groups, trait) for trait in range(len(groups[0].targets))]
        if self.corpus.traits:
            whole = fingerprint([(each.label, identity(each, data)) for each, data in described])
            records = [
                replace(each, identity=trait_identity(whole, each.trait)) for each, _ in described
            ]
        else:
            whole = identity(*described[0])
            records = [replace(described[0][0], identity=whole)]
        return out or runs / f"{name.strip('-')}-{whole[:8]}", whole, records

    def _described(self, groups: Sequence[Group], trait: int) -> tuple[RunRecord, Data]:
        """A trait's record, still without its identity, and what it learns from."""
        several, ranking = self.corpus.traits, self.kind == "shuffle-test"
        corpus, own = several[trait] if several else self.corpus, with_trait(groups, trait)
        vectors = ["document", *{"words"} & set(find_head(self.head).inputs)]
        first = CachedInputs(self.plan, groups[0].items[:1], vectors)[0]
        record = RunRecord(
            identity="",
            kind=self.kind,
            head=self.head,
            head_source=source_hash(self.head),
            width=first["document"].shape[1],
            word_width=first["words"].shape[1] if "words" in first else 0,
            protocol=self.protocol,
            recipe=self.plan.recipe,
            keys=self.plan.keys,
            corpus=self.corpus.name,
            spec=corpus.spec,
            task=groups[0].targets[trait].task,
            classes=() if ranking else corpus.classes,
            ordered=corpus.ordered,
            groups=tuple(group.name for group in own),
            scales={} if ranking else dict(corpus.scales),
            folds_source=self.folds_source
            or folds_source(self.corpus, self.fold_lists is not None),
            versions={"cohpipe": __version__, **{name: version(name) for name in LIBRARIES}},
            traits=tuple(map(output_count, groups[0].targets)) if several else (),
            trait=trait,
            unordered=self._unordered(groups[0].targets),
        )
        return record, Data(
            [(d.id, document_key(d.text), d.label, d.group) for d in corpus.documents],
            [fold.parts for group in own for fold in group.folds_of(trait)],
            self.watch_test,
            check_start(self.start_from, record, corpus, groups) if self.start_from else "",
            [each.fold_by for each in corpus.documents],
            self._own_inputs(groups),
        )

    def _own_inputs(self, groups: Sequence[Group]) -> list[str]:
        head = find_head(self.head)
        return [
            checksum(b"".join(rows.tobytes() for rows in computed(self.plan, group.items, *own)))
            for own in own_inputs(head, model_inputs(head, self.protocol)).items()
            for group in groups
        ]

    def _unordered(self, targets: Sequence[Target]) -> tuple[int, ...]:
        """Empty where it would change no result, so that such a run keeps its identity."""
        setting = find_head(self.head).order_setting
        if not (setting and self.protocol.head_settings.get(setting, True)):
            return ()
        return tuple(
            at
            for at, each in enumerate(targets)
            if each.task == "classification" and not each.ordered
        )
