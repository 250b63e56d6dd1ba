"""check."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePath

from cohpipe import limits
from cohpipe.api.request import Request
from cohpipe.checking.document import Checker, Report
from cohpipe.checking.judge import Judge
from cohpipe.checking.memory import Memory
from cohpipe.checking.output import Checked
from cohpipe.checking.settings import NearestSettings, checked_kinds
from cohpipe.checking.switches import SwitchError
from cohpipe.checking.tree import absolute, documents_below
from cohpipe.corpora.formats import DOCUMENTS, format_of
from cohpipe.corpora.guard import Guard
from cohpipe.corpora.notices import UnreadableError
from cohpipe.corpora.text import read_bytes
from cohpipe.progress import log
from cohpipe.text.stems import WORD

STDIN = Path("-")


def check(
    paths: Sequence[Path],
    request: Request,
    *,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    stdin_filename: Path | None = None,
) -> Checked:
    """A file that cannot be checked is a failure in the result, and stops no other."""
    chosen = None if select is None else checked_kinds(select, "--select")
    ignored = checked_kinds(ignore, "--ignore")
    nearest, memory, guard, checked = NearestSettings(), Memory(request.cache), Guard(), Checked()

    @cache
    def checker(recipe: str | None, scorer: str | None) -> Checker:
        """A flag for either overrules both settings, as a scorer brings its own encoder."""
        own = request
        if not (request.recipe or "scorer" in request.settings):
            own = replace(request, recipe=recipe)
            own = own.with_settings(scorer=scorer) if scorer else own
        judge = Judge(own.load_recipe(), request.execution.device, memory)
        return Checker(judge, memory, guard, request.spec.encoding)

    with closing(guard):
        for source in _sources(paths, nearest):
            path = stdin_filename if stdin_filename and source == STDIN else source
            settings = nearest.of(absolute(path))
            if path != STDIN and settings.excludes(absolute(path)):
                log.info(
                    "%s is excluded in %s.", path, Path(settings.folder or "", "pyproject.toml")
                )
                continue
            own = checker(settings.recipe, settings.scorer)
            before = own.judge.sentences_read
            try:
                reports, sentences = own.check(_with_format(path), _content(source), str(path))
            except (UnreadableError, SwitchError) as error:
                checked.failures.append((str(path), str(error)))
                continue
            kinds = settings.kinds(chosen, ignored)
            checked.reports += (
                each for each in reports if each.kind in kinds and not _known(each, settings.known)
            )
            checked.files += 1
            checked.sentences += sentences
            checked.sentences_read += own.judge.sentences_read - before
    memory.forget_unused()
    return checked


def _sources(paths: Sequence[Path], nearest: NearestSettings) -> Iterator[Path]:
    """Each file once."""
    seen = set[Path]()
    for path in paths:
        found = documents_below(path, nearest) if path != STDIN and path.is_dir() else [path]
        if not found:
            log.warning("%s has no documents (%s) that are not ignored.", path, DOCUMENTS)
        for each in found:
            if absolute(each) not in seen:
                seen.add(absolute(each))
                yield each


def _with_format(path: Path) -> PurePath:
    """A name with no suffix, such as README or -, is that of a text."""
    if not path.suffix:
        return PurePath("text.txt")
    if not format_of(path).document:
        fix = "To check it as plain text, give it on standard input, with - as the path."
        raise UnreadableError(str(path), f"its kind is none of {DOCUMENTS}", fix)
    return path


def _content(source: Path) -> bytes:
    """The readers refuse what is over the limit, so one byte more than it is enough."""
    if source == STDIN:
        return sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1)
    if source.is_file() and source.stat().st_size > limits.DOCUMENT_BYTES:
        cause = f"larger than the limit of {limits.DOCUMENT_BYTES // 2**20} MiB"
        raise UnreadableError(str(source), cause, "Split it, or exclude it.")
    return read_bytes(source)


def _known(report: Report, names: Sequence[str]) -> bool:
    """Any word of a known name will do, as "Turing" does for "Alan Turing"."""
    known = {word for name in names for word in WORD.findall(name.casefold())} - {"the"}
    return report.kind == "unintroduced" and bool(known & {*WORD.findall(report.words.casefold())})
