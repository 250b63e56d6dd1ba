"""--out destroys nothing, and fails before the work."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cohpipe import files
from cohpipe.cli.main import main
from cohpipe.progress import size
from tests.support.commands import cli, refusal, write_csv

WRITERS = [["score"], ["export", "documents"]]


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    ("corpus", "out"),
    [
        ("essays.csv", "nope/../essays.csv"),
        ("essays.csv", "link.csv"),
        ("link.csv", "essays.csv"),
        ("essays.csv", "hard.csv"),
        ("essays.csv", "here/essays.csv"),
        ("linked", "essays.csv"),
        ("linked", "linked/a.csv"),
    ],
)
def test_no_name_of_an_input_is_written(essays, small, command, corpus, out):
    Path("link.csv").symlink_to(essays)
    Path("hard.csv").hardlink_to(essays)
    Path("here").symlink_to(".")
    Path("linked").mkdir()
    Path("linked/a.csv").symlink_to(essays)
    before = essays.read_bytes()
    message = refusal(*command, "--corpus", corpus, "--recipe", small, "--out", out)
    assert "would overwrite the corpus" in message
    assert essays.read_bytes() == before
    assert not Path("nope").exists()


def test_a_known_corpus_and_standard_input_are_inputs_too(essays):
    flags = ["export", "documents", "--out", "essays.csv", "--corpus"]
    assert "overwrite the corpus" in refusal(*flags, "ellipse", "--data", essays)
    with essays.open() as file:
        command = [sys.executable, "-m", "cohpipe", *flags, "-"]
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert "overwrite the corpus, which is piped in" in done.stderr


def test_what_cohpipe_keeps_is_not_written(trained, essays, bert):
    run = shutil.copytree(trained / "run", "run")
    shard = next((trained / "cache").glob("*/*/shard-*.json"))
    for out, owner in [
        ("run/predictions.parquet", "the run"),
        ("run/models/../run.json", "the run"),
        (shard, "the cache"),
        (Path(bert, "config.json"), "a model"),
        (".cohpipe/flags.json", "remembered flags"),
    ]:
        assert owner in refusal("predict", run, "--corpus", essays, "--out", out)
    for _ in range(2):
        assert cli("export", "documents", "--corpus", essays, "--out", "run/mine.csv")["rows"] == 60


def test_a_report_spares_a_corpus_among_its_tables(trained):
    Path("report-tables").mkdir()
    corpus = shutil.copy(trained / "essays.csv", "report-tables/curves.csv")
    message = refusal("analyze", trained / "run", "--corpus", corpus, "--out", "report.html")
    assert "overwrite the corpus" in message


@pytest.mark.parametrize(
    ("command", "out"),
    [
        ("score", "essays.csv/a.csv"),
        ("score", "/proc/a.csv"),
        ("explain", "/proc/a.html"),
        ("train", "/proc/run"),
    ],
)
def test_an_unwritable_place_is_found_before_the_corpus_is_read(essays, command, out):
    assert "Cannot write" in refusal(command, "--corpus", "missing.csv", "--out", out)


def test_an_overwritten_file_keeps_its_mode(essays):
    Path("private.csv").touch(0o600)
    cli("export", "documents", "--corpus", essays, "--out", "private.csv")
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600
    assert Path("private.csv").stat().st_size


def test_the_next_command_clears_what_a_killed_one_left(essays):
    die = (
        "import os, pathlib\nfrom cohpipe import files\nos.fsync = lambda _: os._exit(9)\n"
        "files.write_output(pathlib.Path('a.csv'), b'half')"
    )
    subprocess.run([sys.executable, "-c", die], check=False)
    (killed,) = Path().glob(f".*{files.PARTIAL_SUFFIX}")
    living = Path(f"{killed.name[:9]}{os.getpid():08x}{killed.name[17:]}")
    elsewhere, old = (Path(f".{digit * 32}{files.PARTIAL_SUFFIX}") for digit in "01")
    for path in (living, elsewhere, old):
        path.touch()
    os.utime(old, (0, 0))
    cli("export", "documents", "--corpus", essays, "--out", "a.csv")
    assert set(Path().glob(f".*{files.PARTIAL_SUFFIX}")) == {living, elsewhere}


def test_redirected_rows_are_utf_8_on_a_cp1252_console(small, monkeypatch):
    write_csv(Path("a.csv"), [{"id": "王1", "text": "The cat sat. It slept."}])
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    command = ["cohpipe", "score", "--corpus", "a.csv", "--recipe", small, "--method", "flow"]
    monkeypatch.setattr(sys, "argv", command)
    with pytest.raises(SystemExit, match="0"):
        main()
    assert stream.buffer.getvalue().decode().splitlines()[1].startswith("王1,")


def test_sizes_round_into_the_next_unit():
    sizes = [size(count) for count in (999, 999_400, 999_600, 2e15)]
    assert sizes == ["999 B", "999 kB", "1 MB", "2,000 TB"]
