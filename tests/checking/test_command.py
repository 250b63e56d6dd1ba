"""`cohpipe check` from the arguments to the exit status."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cohpipe.checking.judge import Judge
from tests.support.commands import invoke

SOUND = "Rain fell all night. The streets were flooded by morning.\n"
FAULTY = "Rain fell all night. However, the streets flooded.\nSchools closed when she called.\n"
DOCUMENTS = Path(__file__).parents[1] / "corpora" / "documents"
ORCHARD = """# The orchard

Our school planted an orchard behind the sports hall last spring.
The pupils chose twelve apple trees and dug the holes themselves.
Each class now waters one of the trees during dry weeks.
The central bank raised interest rates to slow inflation.
The first apples from the orchard should be ready in three years.
The pupils chose twelve apple trees and dug the holes themselves.
"""


def kinds(value):
    return [each["kind"] for each in value["faults"]]


def test_the_status_tells_no_fault_from_faults_and_failures(run, write):
    sound, faulty = write("sound.md", SOUND), write("faulty.md", FAULTY)
    assert (run(sound).exit_code, run(sound).stdout) == (0, "")
    result = run(faulty)
    assert result.exit_code == 1
    first, second = result.stdout.splitlines()
    assert first.startswith("faulty.md:1:22: connective “However” promises a contrast")
    assert second.startswith("faulty.md:2:21: reference A reader may not know")
    assert "2 faults in 1 file of 3 sentences." in result.stderr

    others = ["gone.md", write("misnamed.md", "%PDF-1.7"), write("code.py", "pass")]
    failed = run(*others, faulty)
    assert (failed.exit_code, failed.stdout) == (2, result.stdout)
    assert re.findall(r"^Error: (\S+):", failed.stderr, re.MULTILINE) == others


def test_a_crash_is_a_failure_and_no_fault(run, write, monkeypatch):
    monkeypatch.setattr(Judge, "findings", lambda *_: 1 / 0)
    result = run(write("a.md", SOUND))
    assert (result.exit_code, "ZeroDivisionError" in result.stderr) == (2, True)


@pytest.mark.parametrize("text", ["", " \n", "# Title\n", "```\nx = 1\n```\n", "One sentence.\n"])
def test_a_file_with_nothing_to_judge_passes(found, write, text):
    assert found(write("a.md", text))["faults"] == []


def test_standard_input_takes_its_format_and_name_from_a_flag(found):
    assert [(e["path"], e["line"]) for e in found("-", stdin=FAULTY)["faults"]] == [
        ("-", 1),
        ("-", 2),
    ]
    named = found("-", "--stdin-filename", "docs/a.rst", stdin=f".. a comment\n\n{FAULTY}")
    assert (named["sentences"], named["faults"][0]["path"]) == (3, "docs/a.rst")


@pytest.mark.parametrize(
    ("settings", "flags", "expected"),
    [
        ("", ["--select", "reference"], ["reference"]),
        ("", ["--ignore", "order,reference"], ["connective"]),
        ("", ["--select", "reference", "--select", "connective"], ["connective", "reference"]),
        ("ignore = ['connective']", [], ["reference"]),
        ("ignore = ['connective']", ["--ignore", "reference"], []),
        ("ignore = ['connective']", ["--select", "connective"], ["connective"]),
        ("select = ['connective']", [], ["connective"]),
        ("exclude = ['docs/*.md']", [], []),
    ],
)
def test_flags_and_settings_choose_the_kinds(found, write, settings, flags, expected):
    write("pyproject.toml", f"\ufeff[tool.cohpipe.check]\r\n{settings}\r\n")
    write("docs/pyproject.toml", "[tool.ruff]\n")
    assert kinds(found(write("docs/a.md", FAULTY), *flags)) == expected


def test_each_file_takes_the_nearest_settings(found, write, blunt):
    write("pyproject.toml", "[tool.cohpipe.check]\nselect = ['connective']\n")
    write("b/pyproject.toml", "[tool.cohpipe.check]\nselect = ['reference']\n")
    assert kinds(found(write("a/a.md", FAULTY), write("b/b.md", FAULTY))) == [
        "connective",
        "reference",
    ]
    write("c/pyproject.toml", "[tool.cohpipe.check]\nscorer = 'own.safetensors'\n")
    Path("c/own.safetensors").write_bytes(Path(blunt).read_bytes())
    result = invoke("check", write("c/d/c.md", FAULTY), "--set", "precision=float32")
    assert len(result.stdout.splitlines()) == 2


@pytest.mark.parametrize(
    ("settings", "flags", "said"),
    [
        (
            "",
            ["--select", "repeats"],
            '--select: there is no kind of fault "repeats". Did you mean',
        ),
        (
            "ignore = ['x']",
            [],
            'pyproject.toml, [tool.cohpipe.check]: there is no kind of fault "x"',
        ),
        ("selct = []", [], 'no setting "selct". Did you mean "select"?'),
        ("ignore = 'order'", [], "write ignore as a list"),
        ("recipe = 3", [], "write recipe in quotes"),
        ("ignore = [", [], "pyproject.toml is not valid TOML"),
        ("recipe = 'large'", [], 'There is no recipe "large"'),
        ("", ["--scorer", "tiny-1"], "does not name the words at fault"),
    ],
)
def test_a_wrong_setting_is_a_failure_that_names_it(write, settings, flags, said):
    write("pyproject.toml", f"[tool.cohpipe.check]\n{settings}\n")
    result = invoke("check", write("a.md", SOUND), *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr


def test_only_what_changed_is_read_again(found, write):
    sections = [f"# Day {n}\n\n{FAULTY.replace('all night', f'for {n} hours')}\n" for n in range(5)]
    first = found(write("a.md", "".join(sections)))
    assert (first["sentences"], first["sentences_read"], len(first["faults"])) == (15, 15, 10)
    assert found("a.md") == first | {"sentences_read": 0}
    assert found(write("moved.md", "\n\n" + "".join(sections[::-1])))["sentences_read"] == 0

    sections[1] += "Shops stayed open.\n\n"
    edited = found(write("a.md", "".join(sections)))
    assert edited["sentences_read"] == 4
    assert edited["faults"] == found("a.md", "--cache", "empty")["faults"]


def test_a_damaged_or_unwritable_cache_changes_no_result(run, write):
    expected = run(write("a.md", FAULTY)).stdout
    assert Path("cache/check/.gitignore").read_text() == "*\n"
    for path in Path("cache/check").glob("*.json"):
        path.write_text(path.read_text().replace("connective", "reference"))
    assert run("a.md").stdout == expected
    result = run("a.md", "--cache", write("file", ""))
    assert (result.exit_code, result.stdout) == (1, expected)
    assert result.stderr.count("Cannot write") == 1


def test_word_gives_a_paragraph_and_pdf_a_page(found, run):
    word, pdf = (found(DOCUMENTS / name)["faults"] for name in ("writer.docx", "writer.pdf"))
    assert [each["words"] for each in word] == [each["words"] for each in pdf] != []
    assert {each["line"] for each in word + pdf} == {None}
    first = word[0]
    place = f'paragraph {first["paragraph"]} under "{first["heading"]}"'
    assert f"writer.docx:{place}: {first['kind']} " in run(DOCUMENTS / "writer.docx").stdout
    assert f"writer.pdf:page 1: {first['kind']} " in run(DOCUMENTS / "writer.pdf").stdout


def test_real_faults_are_found_and_an_unchanged_tree_imports_no_torch(write):
    write("README.md", ORCHARD)
    result = invoke("check", ".", "--recipe", "tiny")
    stray, repeat = result.stdout.splitlines()
    assert stray.startswith("README.md:6:1: off-topic ")
    assert repeat.startswith("README.md:8:1: repeat ")
    assert "“The pupils chose twelve apple trees and dug …” (line 4)" in repeat

    command = [sys.executable, "-X", "importtime", "-m", "cohpipe", "check", "--recipe", "tiny"]
    again = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert (again.returncode, again.stdout) == (1, result.stdout)
    imported = set(re.findall(r"\| +(\w+)", again.stderr))
    assert "numpy" in imported
    assert not imported & {"torch", "transformers", "textblob", "huggingface_hub"}


def test_a_page_in_another_language_is_named_and_not_judged(write):
    text = "Unsere Schule hat einen Garten angelegt. Die Kinder gießen jeden Tag die Bäume."
    result = invoke("check", write("de.md", text), "--recipe", "tiny", "--json")
    assert (result.exit_code, json.loads(result.stdout)["faults"]) == (0, [])
    assert "de.md: probably not English, so not checked." in result.stderr
