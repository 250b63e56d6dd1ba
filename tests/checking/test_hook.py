"""The pre-commit hook, and the benchmark."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import checking
from tests.support.commands import invoke

ROOT = Path(__file__).resolve().parents[2]
SOUND = "The pupils chose twelve apple trees. Each class waters one of the trees in dry weeks.\n"


def pre_commit(*arguments):
    own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(
        [sys.executable, "-m", "pre_commit", *map(str, arguments)],
        env={**own, "PRE_COMMIT_HOME": str(Path("../hooks").resolve())},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def test_pre_commit_accepts_the_manifest():
    result = pre_commit("validate-manifest", ROOT / ".pre-commit-hooks.yaml")
    assert result.returncode == 0, result.stdout


@pytest.mark.stress
def test_pre_commit_installs_the_hook_from_a_git_url_and_stops_a_fault(write):
    """It installs the committed tree and its dependencies into a new environment."""
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    pinned = [f"--constraint={ROOT / 'constraints.txt'}"]
    hook = {"id": "cohpipe", "args": ["--recipe", "tiny"], "additional_dependencies": pinned}
    repository = {"repo": ROOT.as_uri(), "rev": commit, "hooks": [hook]}
    write(".pre-commit-config.yaml", json.dumps({"repos": [repository]}))
    write("docs/guide.md", SOUND * 2)
    write("script.py", "pass\n")
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *command], check=True)

    result = pre_commit("run")
    assert result.returncode == 1, result.stdout
    assert "docs/guide.md:2:1: repeat " in result.stdout

    write("docs/guide.md", SOUND)
    subprocess.run(["git", "add", "docs"], check=True)
    result = pre_commit("run")
    assert (result.returncode, "Passed" in result.stdout) == (0, True), result.stdout
    assert not subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"])


def test_the_benchmark_edits_one_section_at_a_time(write, blunt, monkeypatch, capsys):
    def in_this_process(folder, _):
        flags = ["--scorer", blunt, "--set", "precision=float32", "--cache", folder / "cache"]
        return 1.0, json.loads(invoke("check", folder, *flags, "--json").stdout)

    monkeypatch.setattr(checking, "checked", in_this_process)
    for number in range(10):
        write(f"docs/{number}.md", f"# Day {number}\n\n{SOUND.replace('.', ' for the garden.')}")
    checking.main(["docs", "--words", "200"])
    printed = capsys.readouterr().out
    assert "18 sentences in 9 files" in printed
    assert "sentences read: 2, 2, 2" in printed
