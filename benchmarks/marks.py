"""The ready scorer's reports against the faults that readers marked, and in edited documents."""

from collections import Counter

import numpy as np

from benchmarks.judging import lines_of, mean_of
from cohpipe.api.options import to_request
from cohpipe.ready.faults import FAULT_KINDS
from cohpipe.reports.tables import Table
from weights.build import books

LOWER = 0.02  # by which a fault should lower the score


def marks(bench):
    """By sentence, on held-out books. Readers disagree on a fault's kind, so any kind counts."""
    rows = [row for row in books(bench.data) if row["part"] == "test"]
    ours = {other: name for name, kind in FAULT_KINDS.items() for other in kind.marked_as}
    reports, marked, sentences = [], [], 0
    for row, found in zip(rows, bench.explain([row["text"] for row in rows]), strict=True):
        ends = [end for _, end in found.sentences[:-1]]
        theirs = {
            (int(np.searchsorted(ends, mark["start"], "right")), ours.get(mark["kind"], "other"))
            for mark in row["marks"]
        }
        at_fault, reported = {at for at, _ in theirs}, {each.sentence for each in found.faults}
        reports += [(f.kind, f.sentence in at_fault, row["source"]) for f in found.faults]
        marked += [(kind, at in reported, row["source"]) for at, kind in theirs]
        marked += [("all", at in reported, row["source"]) for at in at_fault]
        sentences += len(found.sentences)
    reports += [("all", right, source) for _, right, source in reports]
    table = [
        [name, *_share(reports, name), *_share(marked, name)] for name in ("all", *FAULT_KINDS)
    ]
    return [Table([f"{sentences} sentences", "reports", "precision", "marks", "recall"], table)]


def _share(outcomes, name):
    own = [(right, source) for kind, right, source in outcomes if kind == name]
    if not own:
        return "0", ""
    return str(len(own)), mean_of(np.array([right for right, _ in own]), [s for _, s in own])


def documents(bench):
    """Whole, edited documents should draw few reports."""
    sets = {"GUM, edited genres": bench.edited_gum(), "its held-out half": bench.edited_gum()[1::2]}
    for folder in bench.manuals:
        read = to_request(folder, None, {}).read(for_scoring=True).documents
        sets[folder.name] = [each.text for each in read if each.text]
    rows = []
    for name, texts in sets.items():
        found = bench.explain(texts)
        sentences = sum(kind != "heading" for each in found for kind in each.paragraph_kinds)
        kinds = Counter(fault.kind for each in found for fault in each.faults)
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        rows.append([name, str(sentences), f"{100 * kinds.total() / sentences:.1f}", listed])
    return [Table(["documents", "sentences", "reports for 100", "of the kinds"], rows)]


def pairs(bench):
    """Sound texts, harmless edits, and edits that bring one fault at a sentence in `at`."""
    rows = lines_of(bench.data / "pairs/pairs.jsonl")
    found = bench.explain([" ".join(row["sentences"]) for row in rows])
    scores = {row["id"]: each.prediction for row, each in zip(rows, found, strict=True)}
    outcomes = {}
    for row, each in zip(rows, found, strict=True):
        ends = np.cumsum([len(sentence) + 1 for sentence in row["sentences"]])
        places = set(np.searchsorted(ends, [f.span[0] for f in each.faults], "right").tolist())
        reported = bool(places & set(row["at"]) if row["at"] else places)
        lower = scores.get(row["base"], each.prediction) - each.prediction >= LOWER
        for name in ("with a fault" if row["at"] else "without", f"… {row['kind']}"):
            outcomes.setdefault(name, []).append((reported, lower))
    table = [
        [name, str(len(own)), *(f"{100 * share:.0f}" for share in np.mean(own, 0))]
        for name, own in sorted(outcomes.items())
    ]
    return [Table(["pairs", "texts", "% reported", f"% scored {LOWER} lower"], table)]
