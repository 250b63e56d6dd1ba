"""Checks that an installed cohpipe works outside the checkout. `make wheel` runs it."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def check(source, folder):
    """The dependencies are this environment's; cohpipe itself must come from `source`."""
    site = folder / "site"
    python("-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source)
    elsewhere = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": str(site)}}
    stages = python("-c", "from cohpipe.settings.loading import STAGES; print(STAGES)", **elsewhere)
    assert Path(stages.strip()).is_relative_to(site), stages
    demo = json.loads(python(site / "bin" / "cohpipe", "-q", "demo", "--json", **elsewhere))
    assert demo["second"]["steps"]["encode"]["reused"] == 150, demo
    sys.stdout.write(f"cohpipe demo runs when installed from {source}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        python("-m", "build", "--wheel", "--outdir", top, ROOT, stderr=subprocess.DEVNULL)
        check(next(top.glob("*.whl")), top / "wheel")
        check(f"git+{ROOT.as_uri()}", top / "git")
