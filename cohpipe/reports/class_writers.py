"""Which earlier page, if any, is that of each document's writer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from cohpipe.corpora.moodle import writer_key
from cohpipe.reports.class_record import PageRecord, likeness

REVISED = 0.4  # the likeness from which a text is a revision of another


def own_pages(
    ids: Sequence[str], sketch: Callable[[int], str], source: str, entries: Sequence[PageRecord]
) -> dict[int, PageRecord]:
    """By a document's place in the corpus. In doubt it has none: a second page loses nothing."""
    keys = [writer_key(each) for each in ids]
    by_key, numbered_by_text = defaultdict(list), defaultdict(list)
    for entry in (each for each in entries if each.page):
        by_key[writer_key(entry.id)].append(entry)
        if entry.source == source and entry.sketch and entry.id.isdecimal():
            numbered_by_text[entry.sketch].append(entry)
    fits, namesakes = [], Counter(keys)
    for at, key in enumerate(keys):
        # Every class has a row 1, and its export may take the place of another's.
        numbered = key.isdecimal() and float(key) <= len(keys)
        alone = namesakes[key] == sum(each.source == source for each in by_key[key]) == 1
        for entry in by_key[key]:
            known, alike = entry.source == source, likeness(entry.sketch, sketch(at))
            if known:
                was_unread = not entry.sketch and not (numbered and sketch(at))
                same = alike >= REVISED or was_unread or (alone and not numbered)
            else:
                same = alike >= (1 if numbered else REVISED)
            if same:
                fits.append(((alike, known, entry.id == ids[at]), at, entry))
        if numbered and numbered_by_text:  # rows may have been added above it
            fits += [
                ((1.0, False, False), at, entry) for entry in numbered_by_text.get(sketch(at), ())
            ]
    own: dict[int, PageRecord] = {}
    taken = set()
    for _, at, entry in sorted(fits, key=lambda fit: fit[0], reverse=True):
        if at not in own and entry.page not in taken:
            own[at] = entry
            taken.add(entry.page)
    return own
