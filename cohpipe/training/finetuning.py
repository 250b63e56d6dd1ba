"""What only fine-tuning needs: a run to start from, inputs encoded at each step, checkpoints."""

import json
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from cohpipe.corpora.corpus import Corpus, label_number
from cohpipe.encoding.encoder import Encoder
from cohpipe.errors import CohpipeError
from cohpipe.features.document import pool_document
from cohpipe.features.pooling import as_stored
from cohpipe.features.sources import Streamed
from cohpipe.files import checksum
from cohpipe.heads.base import Head
from cohpipe.inputs import INPUTS
from cohpipe.pipeline.cached import CachedInputs
from cohpipe.pipeline.items import Item, chunks
from cohpipe.pipeline.plan import Plan
from cohpipe.pipeline.runner import Pipeline
from cohpipe.pipeline.steps.pool import laid_out
from cohpipe.progress import log
from cohpipe.runs.models import fitting_head
from cohpipe.runs.record import RunRecord
from cohpipe.runs.run import Run
from cohpipe.runs.writer import RunWriter
from cohpipe.settings.protocol import ARCHITECTURE, Protocol
from cohpipe.store.keys import document_key
from cohpipe.training.frozen import FromFrozen
from cohpipe.training.groups import Group
from cohpipe.training.loop import Epoch, History
from cohpipe.training.members import Members

_CHECKSUM_BYTES = 64


def check_start(folder: Path, ours: RunRecord, corpus: Corpus, groups: Sequence[Group]) -> str:
    """The earlier run's identity. On other folds its models would have seen test documents."""
    run = Run(folder)
    theirs = run.record
    if theirs.kind != "train":
        raise CohpipeError(f"--from {folder} was made by {theirs.kind}. Give a run of `train`.")
    if theirs.traits:
        raise CohpipeError(
            f"--from {folder} shares its head with other traits. Give a run of one label column."
        )
    here, there = _model_shape(ours), _model_shape(theirs)
    for name in (name for name in here if here[name] != there[name]):
        raise CohpipeError(
            f"--from {folder} differs in its {name}: {there[name]} there, {here[name]} here. "
            "Give the flags with which it was trained."
        )
    if ours.head_source:
        fitting_head(run, ours.head)
    rows, documents = run.folds, corpus.documents
    keys, labels = (run.documents[name][rows["document"]] for name in ("key", "label"))
    stored = set(zip(rows["group"], rows["fold"], rows["part"], keys, labels, strict=True))
    named = [(document_key(d.text), label_number(corpus, d)) for d in documents]
    wanted = {
        (group.name, fold.number, part, *named[at])
        for group in groups
        for fold in group.folds
        for part, positions in fold.parts.items()
        for at in positions
    }
    if stored != wanted:
        raise CohpipeError(
            f"--from {folder} has other documents, labels or folds, so its models do not fit these "
            "folds. Give the corpus, label column and fold settings with which it was trained."
        )
    return theirs.identity


def _model_shape(record: RunRecord) -> dict[str, object]:
    return {
        "head": record.head,
        "rules": record.recipe.rules,
        "cached features": record.keys["pool"],
        "classes": record.classes,
        "use of the classes' order": not record.unordered,
        **{name: getattr(record.protocol, name) for name in ARCHITECTURE},
    }


def tuned_source(
    plan: Plan,
    lower: Plan | None,
    items: Sequence[Item],
    inputs: Sequence[str],
    protocol: Protocol,
    device: str,
    head: type[Head] = Head,
) -> tuple[Streamed, dict[str, Tensor]]:
    """The source and the encoder's unfrozen parameters. Splits and parses come from the cache,
    and with a plan for `lower` so do the frozen layers' states.

    The encoder runs without dropout, so that its frozen layers give what the cache holds.
    """
    encoder = Encoder(
        replace(plan.recipe, precision=protocol.train_precision),
        device,
        trainable=protocol.unfreeze > 0,
        checkpointing=protocol.checkpointing,
    )
    parameters = encoder.top_parameters(protocol.unfreeze)
    for parameter in parameters.values():
        parameter.requires_grad_(True)
    from_frozen = FromFrozen(lower, items, encoder, device) if lower else None
    pipeline = Pipeline(plan, device, write=False, encoder=encoder)
    sentences, layouts = [], []
    for chunk in chunks(items, lambda item: len(item.text), plan.recipe.shard_documents):
        for subwords, layout in laid_out(pipeline.chunk(), chunk):
            sentences.append(subwords.sentences)
            layouts.append(layout)
    # The encoder renews the pooled inputs and the subwords' states. The cache has the rest.
    cached = CachedInputs(plan, items, [n for n in inputs if INPUTS[n].step != "pool"], head)

    def produce(rows: list[int]) -> list[dict[str, Tensor]]:
        texts, documents = [sentences[row] for row in rows], []
        encoded = from_frozen(rows, texts) if from_frozen else encoder(texts)
        for row, states in zip(rows, encoded, strict=True):
            values = as_stored(states.values)
            pooled, _ = pool_document(values, states.attention, layouts[row], plan.recipe)
            found = cached[row] | pooled | {"subwords": values}
            documents.append({name: found[name].to(torch.device(device)) for name in inputs})
        return documents

    counts = np.array([*map(len, sentences)], dtype=np.int64)
    return Streamed(produce, counts, cached.positions), parameters


def save_checkpoint(writer: RunWriter, bundle: str, members: Members, history: History) -> None:
    """One member's training state between epochs, as a checksummed safetensors file."""
    progress = {**writer.stamp, "best": history.best, "epochs": [*map(astuple, history.epochs)]}
    tensors = {"progress": torch.tensor(list(json.dumps(progress).encode()), dtype=torch.uint8)}
    tensors.update({f"now/{name}": value for name, value in members.state(0).items()})
    tensors.update({f"best/{name}": value for name, value in history.state.items()})
    for index, moments in members.optimizer.state_dict()["state"].items():
        tensors.update({f"adam/{index}/{name}": value.cpu() for name, value in moments.items()})
    content = save({name: value.contiguous() for name, value in tensors.items()})
    writer.write(writer.checkpoint_path(bundle), content + checksum(content).encode())


def load_checkpoint(writer: RunWriter, bundle: str, members: Members) -> History:
    """Put the saved state into `members`; without a sound one, the history is empty."""
    path = writer.checkpoint_path(bundle)
    try:
        stored = path.read_bytes()
    except FileNotFoundError:
        return History()
    content = stored[:-_CHECKSUM_BYTES]
    if checksum(content).encode() != stored[-_CHECKSUM_BYTES:]:
        log.warning("%s is damaged, so this fold starts again.", path)
        return History()
    tensors = load(content)
    progress = json.loads(bytes(tensors["progress"].tolist()))
    if not writer.owns(progress):
        log.warning("%s is another run's, so this fold starts again.", path)
        return History()

    def under(prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    members.load(0, under("now/"))
    indices = {int(name.split("/")[0]) for name in under("adam/")}
    moments = {index: under(f"adam/{index}/") for index in indices}
    members.optimizer.load_state_dict({**members.optimizer.state_dict(), "state": moments})
    log.info("Resuming after epoch %d from %s.", len(progress["epochs"]), path)
    return History([Epoch(*each) for each in progress["epochs"]], progress["best"], under("best/"))
