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


def install(source, folder):
    """The dependencies are this environment's; cohpipe itself must come from `source`."""
    site = folder / "site"
    python("-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source)
    return site


def installed(site):
    files = (path for top in ("cohpipe", "bin") for path in (site / top).rglob("*"))
    wanted = (path for path in files if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(site): path.read_bytes() for path in wanted}


def run_demo(site):
    elsewhere = {
        "cwd": site.parent,
        "env": {**os.environ, "PYTHONPATH": str(site), "COHPIPE_CACHE": ""},
    }
    stages = python("-c", "from cohpipe.settings.loading import STAGES; print(STAGES)", **elsewhere)
    assert Path(stages.strip()).is_relative_to(site), stages
    demo = json.loads(python(site / "bin" / "cohpipe", "-q", "demo", "--json", **elsewhere))
    encoded = [demo[turn]["steps"]["encode"]["computed"] for turn in ("first", "second")]
    assert encoded == [150, 0], demo
    ours, length = demo["result"]["metrics"], demo["result"]["baselines"]["length"]
    assert ours["pearson"]["mean"] > length["pearson"]["mean"] + 0.3, demo
    faults = [(each["sentence"], each["kind"]) for each in demo["example"]["faults"]]
    assert faults == [(3, "off-topic"), (5, "repeat")], demo
    assert (site.parent / demo["page"]).is_file(), demo


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        python("-m", "build", "--wheel", "--outdir", top, ROOT, stderr=subprocess.DEVNULL)
        from_wheel = install(next(top.glob("*.whl")), top / "wheel")
        from_git = install(f"git+{ROOT.as_uri()}", top / "git")
        if installed(from_git) != installed(from_wheel):  # else one demo proves both
            run_demo(from_git)
        run_demo(from_wheel)
        sys.stdout.write("cohpipe demo runs when installed from a wheel and from the git URL\n")
