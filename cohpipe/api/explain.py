"""explain."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from cohpipe.api.destination import check_out
from cohpipe.api.predict import in_group, run_scorer
from cohpipe.api.request import Request, anchored
from cohpipe.api.score import untrained_scorer
from cohpipe.corpora.corpus import Corpus
from cohpipe.corpora.folders import UnreadFile
from cohpipe.corpora.moodle import writer_of
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.explanation import Explanation
from cohpipe.files import write_output
from cohpipe.reports.class_pages import ClassFolder
from cohpipe.reports.class_record import INDEX, is_class_page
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
    chosen = _chosen(corpus, ids)
    documents = in_group(corpus, group)
    unread = [each for each in corpus.skipped if isinstance(each, UnreadFile)]
    pages = _class_folder(out, corpus, request) if out and first_page(out) != out else None
    if pages:
        check_out(request, *pages.renewed(chosen), run=folder)
    if scorer:
        found = scorer.explain([documents[at] for at in chosen], fold)
    else:
        found = untrained_scorer(request).explain([documents[at] for at in chosen])
    if pages:
        pages.write(dict(zip(chosen, found, strict=True)), unread)
    elif out:
        write_output(out, explain_page(found, () if ids else unread, details=details).encode())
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


def _chosen(corpus: Corpus, ids: Sequence[str]) -> list[int]:
    """The places of the documents with these ids, or with these names on their pages."""
    known = [{each.id, writer_of(each.id)[0]} for each in corpus.documents]
    asked = {each: {each, unicodedata.normalize("NFC", each)} for each in ids}
    if missing := [id_ for id_, own in asked.items() if all(map(own.isdisjoint, known))]:
        raise CohpipeError(
            f'{corpus.name} has no document with the id "{missing[0]}". Its ids begin: '
            f"{', '.join(each.id for each in corpus.documents[:5])}. "
            "`cohpipe export documents` lists them all."
        )
    wanted = set[str]().union(*asked.values())
    return [at for at, own in enumerate(known) if not ids or own & wanted]


def _class_folder(out: Path, corpus: Corpus, request: Request) -> ClassFolder:
    spec = anchored(request.spec)
    if out.resolve() == Path(spec.corpus):
        raise CohpipeError(
            f"--out {out} is the corpus, where the pages would pass for texts. Give them a folder "
            f"of their own, such as {out / 'feedback'}."
        )
    if (out / INDEX).exists() and not is_class_page(out / INDEX):
        raise CohpipeError(
            f"--out {out} would overwrite {out / INDEX}, which cohpipe did not make. "
            "Choose a new folder."
        )
    return ClassFolder(out, spec, corpus.documents)
