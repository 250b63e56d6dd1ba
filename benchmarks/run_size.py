"""What a default run takes on the disk."""

from collections.abc import Iterator

from benchmarks.earlier import RELEASE, ROOT, earlier_tree
from benchmarks.timing import Figure, Setup, python, write_essays

ESSAYS = 100


def against_earlier(setup: Setup) -> Iterator[Figure]:
    essays, sizes = setup.first(ESSAYS), []
    corpus = write_essays(setup.folder / "essays.jsonl", essays)
    flags = ["--corpus", corpus, "--recipe", setup.recipe, "--cache", setup.cache, "--fresh"]
    for tree in (ROOT, earlier_tree(setup.folder)):
        run = setup.folder / f"run-{len(sizes)}"
        python(tree, "-m", "cohpipe", "-q", "train", *flags, "--device", "cpu", "--out", run)
        sizes.append(sum(path.stat().st_size for path in run.rglob("*") if path.is_file()) / 1e6)
    now, then = sizes
    detail = f"{now:.2f} MB / {then:.2f} MB, on {len(essays):,} essays"
    yield Figure(f"a default run's size, as a share of {RELEASE}'s", now / then, detail=detail)
