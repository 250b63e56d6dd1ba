"""explain."""

from collections.abc import Sequence
from pathlib import Path

from cohpipe.api.predict import in_group, run_scorer
from cohpipe.api.request import Request
from cohpipe.api.score import free_scorer
from cohpipe.errors import CohpipeError
from cohpipe.evaluation.explanation import Explanation


def explain(
    folder: Path | None,
    request: Request,
    *,
    ids: Sequence[str],
    head: str | None,
    fold: int | None,
    group: str | None,
) -> list[Explanation]:
    scorer = run_scorer(folder, request, head) if folder else None
    corpus = request.read(for_scoring=True, like=scorer.run.record.spec if scorer else None)
    known = [each.id for each in corpus.documents]
    for missing in sorted(set(ids) - set(known)):
        raise CohpipeError(
            f'{corpus.name} has no document with the id "{missing}". Its ids begin: '
            f"{', '.join(known[:5])}. `cohpipe export documents` lists them all."
        )
    documents = [each for each in in_group(corpus, group) if not ids or each.id in ids]
    return scorer.explain(documents, fold) if scorer else free_scorer(request).explain(documents)
