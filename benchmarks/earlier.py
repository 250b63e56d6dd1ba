"""An earlier release, taken from the repository's history, to measure today's code against."""

import subprocess
import sys
import zipfile
from pathlib import Path

RELEASE = "b40e3f2"
ROOT = Path(__file__).resolve().parents[1]


def earlier_tree(folder: Path) -> Path:
    """Unpacked under `folder`. There, `python -m cohpipe` runs that release."""
    tree, archive = folder / RELEASE, folder / f"{RELEASE}.zip"
    if not tree.exists():
        subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=ROOT, check=True)
        with zipfile.ZipFile(archive) as files:
            files.extractall(tree)
        # Or its first command would be timed with this.
        subprocess.run([sys.executable, "-m", "compileall", "-q", tree / "cohpipe"], check=True)
    return tree
