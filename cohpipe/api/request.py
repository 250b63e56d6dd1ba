"""What a caller asked for: a corpus, a recipe, a cache and a place to compute."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cohpipe.corpora.corpus import Corpus, CorpusSpec
from cohpipe.corpora.formats import objects
from cohpipe.corpora.raw import RawCorpus
from cohpipe.corpora.read import corpus_from_memory, known_name, read_corpus, read_source
from cohpipe.execution import Execution
from cohpipe.pipeline.plan import Plan, make_plan
from cohpipe.ready.weights import with_scorers_encoder
from cohpipe.settings.fields import names
from cohpipe.settings.loading import by_stage, load_recipe
from cohpipe.settings.recipe import Recipe
from cohpipe.store.keys import cache_root

if TYPE_CHECKING:
    from cohpipe.heads.base import Head

Method = Literal["ready", "flow"]


@dataclass(frozen=True)
class Request:
    spec: CorpusSpec = field(default_factory=CorpusSpec)
    recipe: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)  # as --set
    remembered: Mapping[str, object] = field(default_factory=dict)  # yields to a head's window
    cache: Path = field(default_factory=lambda: cache_root(None))
    execution: Execution = field(default_factory=Execution)
    data: Any = None  # texts in memory, in place of a path in `spec`
    labels: Any = None
    fallback: CorpusSpec | None = None  # remembered columns, which yield to those of a run
    method: Method | None = None  # None: the ready scorer
    of_heads: frozenset[str] = frozenset()  # the settings that the command's heads declare

    @property
    def protocol_settings(self) -> dict[str, object]:
        return by_stage(self.settings, self.of_heads)[1]

    @property
    def _device(self) -> str:
        """Where the encoder will run. Slurm's jobs may have GPUs that this machine lacks."""
        asked = self.execution
        gpus = "gpu" in asked.slurm.get("gres", "") or any(
            o.startswith("gpus") for o in asked.slurm
        )
        return (
            "cuda" if gpus and (asked.executor, asked.device) == ("slurm", "auto") else asked.device
        )

    def for_heads(self, *heads: "type[Head]") -> "Request":
        """Accept these heads' own settings too. Each head takes only those that it declares."""
        return replace(self, of_heads=self.of_heads.union(*(names(h.Settings) for h in heads)))

    def with_settings(self, **settings: object) -> "Request":
        return replace(self, settings={**self.settings, **settings})

    def read(
        self,
        *,
        need_labels: bool = False,
        for_scoring: bool = False,
        like: CorpusSpec | None = None,
        traits: Sequence[str] = (),
    ) -> Corpus:
        """`like` is how a run's corpus was read; its columns are taken where they are present."""
        earlier = [each for each in (like, self.fallback) if each]
        if self.data is not None:
            return corpus_from_memory(
                self.data,
                self.spec,
                self.labels,
                need_labels=need_labels,
                for_scoring=for_scoring,
                like=earlier,
                traits=traits,
            )
        return read_corpus(
            self.spec, need_labels=need_labels, for_scoring=for_scoring, like=earlier, traits=traits
        )

    def source(self) -> RawCorpus:
        """The table of strings, before any column is given a role."""
        if self.data is None:
            return read_source(self.spec)
        return objects.read(self.data, self.spec, self.labels)

    def load_recipe(self, window: str | None = None) -> Recipe:
        """`window` is taken unless this request names one."""
        preferred = {"window": window} if window else {}
        settings = {**self.remembered, **preferred, **by_stage(self.settings, self.of_heads)[0]}
        recipe = load_recipe(self.recipe, known_name(self.spec.corpus), settings)
        return (
            with_scorers_encoder(recipe) if recipe.scorer and "encoder" not in settings else recipe
        )

    def plan(
        self,
        window: str | None = None,
        wanted: Collection[str] = ("pool",),
        corpus: Corpus | None = None,
    ) -> Plan:
        """What the recipe leaves open is settled so that the cache serves most of `corpus`."""
        texts = None if corpus is None else [each.text for each in corpus.documents]
        return make_plan(self.load_recipe(window), self.cache, self._device, wanted, texts)

    def ready_plan(self) -> Plan:
        return self.scoring_plan("parts", "pool")  # `parts` first, as it pins the encoder's commit

    def scoring_plan(self, *steps: str) -> Plan:
        """With no run to record them, settings are decided as if the cache were empty."""
        plan = Plan(self.load_recipe(), None)
        for step in steps:
            plan = plan.including([step], self._device)
        return replace(plan, root=self.cache)


def anchored(spec: CorpusSpec) -> CorpusSpec:
    """The same corpus, wherever the next command runs."""
    if known := known_name(spec.corpus):
        data = str(Path(spec.data).expanduser().resolve()) if spec.data else None
        return replace(spec, corpus=known, data=data, download=False)
    if spec.corpus in ("", "-"):
        return spec
    scores = str(Path(spec.scores).expanduser().resolve()) if spec.scores else None
    return replace(spec, corpus=str(Path(spec.corpus).expanduser().resolve()), scores=scores)
