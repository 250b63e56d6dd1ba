"""A whole `finetune` from an empty cache, against the earlier release's."""

from collections.abc import Iterator

from benchmarks.earlier import RELEASE, ROOT, earlier_tree
from benchmarks.timing import Figure, Setup, python, ratio, write_essays

ESSAYS = 16
FLAGS = ("--unfreeze", 1, "--folds", 3, "--epochs", 3, "--device", "cpu", "--fresh")

# A command's seconds and peak megabytes. A child of this process would report at least its peak.
METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
command = [sys.executable, "-m", "cohpipe", "-q", *sys.argv[1:]]
subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
"""


def against_earlier(setup: Setup) -> Iterator[Figure]:
    essays, costs = setup.first(ESSAYS), []
    flags = ["--corpus", write_essays(setup.folder / "tuning.jsonl", essays), *FLAGS]
    for tree in (earlier_tree(setup.folder), ROOT):
        own = setup.folder / f"tuning-{len(costs)}"
        places = ["--cache", own / "cache", "--out", own / "run"]
        output = python(tree, "-c", METER, "finetune", *flags, "--recipe", setup.recipe, *places)
        costs.append([*map(float, output.split())])
    (slow, then), (fast, now) = costs
    yield ratio(f"its speed on {len(essays)} essays against {RELEASE}", slow, fast)
    detail = f"{now:,.0f} MB / {then:,.0f} MB"
    yield Figure(f"its peak memory against {RELEASE}", now / then, "×", detail)
