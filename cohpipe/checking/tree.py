"""The documents below a folder, less those that git or the settings leave out."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from cohpipe.checking.settings import NearestSettings
from cohpipe.corpora.folders import walk
from cohpipe.corpora.formats import format_of

# What nobody in the project wrote, and lists that only have the suffix of a text.
_FOREIGN = GitIgnoreSpec.from_lines(
    """node_modules/ site-packages/ _build/ LICEN[CS]E* COPYING* requirements*.txt
    **/requirements/*.txt *-requirements.txt constraints*.txt CMakeLists.txt robots.txt
    *.egg-info/""".split()  # noqa: SIM905
)

Rules = tuple[tuple[Path, GitIgnoreSpec], ...]  # each with the folder that it starts from


def absolute(path: Path) -> Path:
    """Without `..`, and with links left as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def documents_below(folder: Path, settings: NearestSettings) -> list[Path]:
    """A folder that is named is read even if git ignores it, as are the files in it."""
    top = absolute(folder)

    @cache
    def rules(inner: Path) -> Rules:
        """Innermost first, up to the top of the repository."""
        own = (inner, _patterns(inner / ".gitignore"))
        if (inner / ".git").exists() or inner == inner.parent:
            return own, (inner, _patterns(inner / ".git" / "info" / "exclude"))
        above = rules(inner.parent)
        return (
            (own,) if top.is_relative_to(inner) and _ignores(above, inner, True) else (own, *above)
        )

    def wanted(path: Path, is_folder: bool = True) -> bool:
        path = absolute(path)
        return not (
            (is_folder and path.is_symlink())
            or _ignores((*rules(path.parent), (top, _FOREIGN)), path, is_folder)
            or settings.of(path).excludes(path, is_folder=is_folder)
        )

    return [
        each for each in walk(folder, wanted) if format_of(each).document and wanted(each, False)
    ]


def _ignores(rules: Rules, path: Path, is_folder: bool) -> bool:
    names = ((spec, path.relative_to(start).as_posix() + "/" * is_folder) for start, spec in rules)
    answers = (spec.check_file(name).include for spec, name in names)
    return next((each for each in answers if each is not None), False)


def _patterns(path: Path) -> GitIgnoreSpec:
    """Git passes over a line that is no pattern."""
    spec = GitIgnoreSpec.from_lines([])
    for line in path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else ():
        with suppress(ValueError):
            spec += GitIgnoreSpec.from_lines([line])
    return spec
