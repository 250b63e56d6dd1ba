"""inspect."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from cohpipe.api.request import Request
from cohpipe.text.blocks.finder import count_words


def inspect(request: Request) -> dict[str, Any]:
    corpus = request.read()
    texts = [each for each in corpus.documents if each.text]
    labels = Counter(each.label for each in texts if each.label is not None)
    order = [*corpus.classes] if corpus.task == "classification" else sorted(labels)
    words = sorted(count_words(each.text) for each in texts) or [0]
    return {
        "corpus": corpus.name,
        "documents": len(texts),
        "rows": len(corpus.documents),
        "distinct_texts": len({each.text for each in texts}),
        "words": {"least": words[0], "median": words[len(words) // 2], "most": words[-1]},
        "task": corpus.task,
        "labels": {f"{k:.10g}" if isinstance(k, float) else k: labels[k] for k in order},
        "groups": dict(Counter(each.group for each in texts)),
        "scales": {group: asdict(scale) for group, scale in corpus.scales.items()},
        "columns": dict(corpus.columns),
        "skipped": [asdict(each) for each in corpus.skipped],
    }
