"""Measures cohpipe's speed on the ELLIPSE essays in DATA, and prints Markdown tables.

Keep the machine otherwise idle. The default parts take a quarter of an hour on two cores.
"""

import argparse
import json
import platform
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import cohpipe  # before torch, whose threads it configures

# isort: split
import torch

from benchmarks import encoding, epochs, finetuning, run_size, systems, waits, xlnet
from benchmarks.timing import Figure, Setup, rounded
from cohpipe.api.options import to_request
from cohpipe.hardware import cores

PARTS = {
    "encode": ("the encode step", encoding.against_peers),
    "shared": ("the encode step on a shared machine", encoding.on_a_shared_machine),
    "score": ("scoring, from the shell", waits.scoring),
    "systems": ("comparing systems", systems.against_scoring),
    "train": ("training, from the shell", waits.training),
    "size": ("a run on disk", run_size.against_earlier),
    "xlnet": ("XLNet-base's encode step", xlnet.against_others),
    "finetune": ("a whole `finetune`, from the shell", finetuning.against_earlier),
    "epochs": ("an epoch, against one that encodes again", epochs.against_encoding),
    "cuda": ("a step on the GPU", epochs.on_a_gpu),
}
DEFAULT_PARTS = ["encode", "shared", "score", "train", "size", "xlnet", "finetune", "epochs"]
DEFAULT_PARTS += ["cuda"] * torch.cuda.is_available()


def hardware() -> str:
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    kind = torch.backends.cpu.get_cpu_capability()
    versions = f"torch {torch.__version__}, cohpipe {cohpipe.__version__}"
    return f"{name}, {cores()} cores, {kind}; {versions}"


def heading(title: str) -> str:
    return f"\n| {title} | | |\n|---|--:|---|"


def row(figure: Figure) -> str:
    value = f"{rounded(figure.value)} {figure.unit}" if figure.unit else f"{figure.value:.3f}"
    return f"| {figure.what} | {value} | {figure.detail} |"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=DEFAULT_PARTS)
    parser.add_argument("--size", type=float, default=1, help="multiplies every number of texts")
    parser.add_argument("--recipe", default="lite")
    parser.add_argument("--cache", type=Path, help="train from this one, and fill it if need be")
    parser.add_argument("--xlnet-tokenizer", type=Path, help="a folder with its spiece.model")
    parser.add_argument("--json", action="store_true")
    given, found = parser.parse_args(arguments), {}
    essays = to_request("ellipse", None, {"data": given.data}).read().documents
    lines = sys.stderr if given.json else sys.stdout
    print(hardware(), file=lines)
    with tempfile.TemporaryDirectory() as folder:
        cache = (given.cache or Path(folder, "cache")).resolve()
        setup = Setup(essays, Path(folder), cache, given.recipe, given.size, given.xlnet_tokenizer)
        for name in given.parts:
            (title, measure), found[name] = PARTS[name], []
            print(heading(title), file=lines, flush=True)
            for figure in measure(setup):
                found[name].append(asdict(figure))
                print(row(figure), file=lines, flush=True)
    if given.json:
        print(json.dumps({"hardware": hardware(), "figures": found}, indent=2))


if __name__ == "__main__":
    main()
