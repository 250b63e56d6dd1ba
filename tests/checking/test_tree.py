"""Which files of a folder are checked, and what the cache keeps."""

import os
import subprocess
import time
from pathlib import Path

from cohpipe.checking.memory import Memory
from cohpipe.checking.settings import NearestSettings
from cohpipe.checking.tree import documents_below


def below(folder):
    return {each.as_posix() for each in documents_below(Path(folder), NearestSettings())}


def test_a_folder_gives_the_documents_that_git_would(write):
    subprocess.run(["git", "init", "-q"], check=True)
    write(
        ".gitignore", "\ufeff/top.md\r\nout/\r\n*.draft.md\r\n!keep.draft.md\r\n!out/a.md\r\n!\r\n"
    )
    write("docs/.gitignore", "# notes\n!again.draft.md\napi/*\n!api/index.md\n")
    write(".git/info/exclude", "mine.md\n")
    names = "README.md top.md mine.md a.draft.md keep.draft.md again.draft.md"
    for folder in ("", "out/", "docs/", "docs/out/", "docs/api/"):
        for name in [*names.split(), "a.md", "index.md"]:
            write(folder + name, "")
    command = [
        "git",
        "-c",
        "core.excludesFile=",
        "ls-files",
        "--others",
        "--exclude-standard",
        "*.md",
    ]
    expected = set(subprocess.check_output(command, text=True).split())
    assert {"README.md", "docs/top.md", "docs/again.draft.md", "docs/api/index.md"} < expected
    assert below(".") == expected
    assert below("docs") == {each for each in expected if each.startswith("docs/")}
    assert "out/index.md" in below("out")  # as it was asked for by name


def test_lists_licences_and_other_peoples_files_are_left_out(write):
    write("pyproject.toml", "[tool.cohpipe.check]\nexclude = ['CHANGELOG.md', '/docs/old/']\n")
    left = "requirements-dev.txt LICENSE.txt node_modules/a/README.md .venv/a.md a.py table.csv"
    for name in [*left.split(), "docs/CHANGELOG.md", "docs/old/a.md", "old/a.md", "notes.txt"]:
        write(name, "")
    Path("linked").symlink_to("docs/old")
    assert below(".") == {"old/a.md", "notes.txt"}


def test_the_cache_forgets_only_its_own_entries_that_were_long_unused(write):
    memory = Memory(Path("cache"))
    for key in ("unused", "used"):
        memory.put(key, {})
    write("cache/check/notes.json", "")
    for path in Path("cache/check").iterdir():
        os.utime(path, (time.time() - 31 * 86400,) * 2)
    memory.keep(["used"])
    memory.forget_unused()
    assert (memory.get("unused"), memory.get("used")) == (None, {"format": 1})
    assert Path("cache/check/notes.json").exists()
