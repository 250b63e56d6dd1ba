"""explain."""

from collections.abc import Sequence
from pathlib import Path

from cohpipe.api.destination import check_out
from cohpipe.api.predict import in_group, run_scorer
from cohpipe.api.request import Request
from cohpipe.api.score import free_scorer
from cohpipe.corpora.corpus import Document
from cohpipe.corpora.notices import counted
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.explanation import Explanation
from cohpipe.files import write_output
from cohpipe.progress import log
from cohpipe.reports.class_pages import INDEX, class_pages, is_class_page, page_names
from cohpipe.reports.explain_page import explain_page

_FOR_PAGES = ("text", "markup", "trained")


def explain(
    folder: Path | None,
    request: Request,
    *,
    ids: Sequence[str] = (),
    head: str | None = None,
    fold: int | None = None,
    group: str | None = None,
    out: Path | None = None,
    details: bool = False,
) -> list[Explanation]:
    """`out` is a page for all the texts, or a folder that gets a page for each."""
    if out:
        check_out(request, first_page(out), run=folder)
    scorer = run_scorer(folder, request, head) if folder else None
    corpus = request.read(for_scoring=True, like=scorer.run.record.spec if scorer else None)
    known = [each.id for each in corpus.documents]
    if missing := sorted(set(ids) - set(known)):
        raise CohpipeError(
            f'{corpus.name} has no document with the id "{missing[0]}". Its ids begin: '
            f"{', '.join(known[:5])}. `cohpipe export documents` lists them all."
        )
    documents = [each for each in in_group(corpus, group) if not ids or each.id in ids]
    if out and first_page(out) != out:
        _check_class_folder(out, documents, request, folder)
    if scorer:
        found = scorer.explain(documents, fold)
    else:
        found = free_scorer(request, corpus).explain(documents)
    if out and first_page(out) == out:
        write_output(out, explain_page(found, details=details).encode())
    elif out:
        for name, page in class_pages(found):
            write_output(out / name, page.encode())
    return found


def explain_row(explanation: Explanation) -> dict[str, object]:
    """What --json and the server give of a text."""
    return {name: value for name, value in vars(explanation).items() if name not in _FOR_PAGES}


def first_page(out: Path) -> Path:
    """The page that `out` names or, if it names a folder, that one's index."""
    if out.is_dir() or not (out.exists() or out.suffix[1:].isalpha()):
        return out / INDEX
    if out.suffix.lower() not in (".html", ".htm"):
        raise CohpipeError(
            f"--out {out} is not the name of a page or a folder. Give one that ends in .html, or "
            "a folder such as feedback."
        )
    return out


def _check_class_folder(
    out: Path, documents: Sequence[Document], request: Request, run: Path | None
) -> None:
    """The user did not choose the pages' names, so they take the place only of earlier pages."""
    pages = {out / name for name in (INDEX, *page_names(each.id for each in documents))}
    check_out(request, *pages, run=run)
    for page in sorted(page for page in pages if page.exists() and not is_class_page(page)):
        raise CohpipeError(
            f"--out {out} would overwrite {page}, which cohpipe did not make. Choose a new folder."
        )
    if stale := [p for p in out.glob("*.html") if p not in pages and is_class_page(p)]:
        log.warning(
            "%s keeps %s from an earlier time, such as %s, which the new index leaves out.",
            *(out, counted(len(stale), "page"), stale[0].name),
        )
