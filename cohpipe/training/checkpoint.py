"""One member's training state between epochs, as a checksummed safetensors file."""

import json
from dataclasses import astuple
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor

from cohpipe.files import checksum
from cohpipe.progress import log
from cohpipe.runs.record import FORMAT
from cohpipe.runs.writer import RunWriter
from cohpipe.training.loop import Epoch, History
from cohpipe.training.members import Members

_CHECKSUM_BYTES = 64


def save_checkpoint(path: Path, members: Members, history: History) -> None:
    """`path` is a `RunWriter.checkpoint_path`."""
    progress = {"format": FORMAT, "best": history.best, "epochs": [*map(astuple, history.epochs)]}
    tensors = {"progress": torch.tensor(list(json.dumps(progress).encode()), dtype=torch.uint8)}
    tensors.update({f"now/{name}": value for name, value in members.state(0).items()})
    tensors.update({f"best/{name}": value for name, value in history.state.items()})
    for index, moments in members.optimizer.state_dict()["state"].items():
        tensors.update({f"adam/{index}/{name}": value.cpu() for name, value in moments.items()})
    content = save({name: value.contiguous() for name, value in tensors.items()})
    RunWriter(path.parents[1]).write(path, content + checksum(content).encode())


def load_checkpoint(path: Path, members: Members) -> History:
    """Put the saved state into `members`; without a sound one, the history is empty."""
    try:
        stored = path.read_bytes()
    except FileNotFoundError:
        return History()
    content = stored[:-_CHECKSUM_BYTES]
    if checksum(content).encode() != stored[-_CHECKSUM_BYTES:]:
        log.warning("%s is damaged, so this fold starts again.", path)
        return History()
    tensors = load(content)

    def under(prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    members.load(0, under("now/"))
    indices = {int(name.split("/")[0]) for name in under("adam/")}
    moments = {index: under(f"adam/{index}/") for index in indices}
    members.optimizer.load_state_dict({**members.optimizer.state_dict(), "state": moments})
    progress = json.loads(bytes(tensors["progress"].tolist()))
    log.info("Resuming after epoch %d from %s.", len(progress["epochs"]), path)
    return History([Epoch(*each) for each in progress["epochs"]], progress["best"], under("best/"))
