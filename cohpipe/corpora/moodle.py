"""The names in a download from Moodle, such as `Ana Ruiz_41_assignsubmission_file/essay.docx`."""

import re
import unicodedata

# A student's name and number. Their file's name follows, in a folder or not.
SUBMISSION = re.compile(r"([^/]+)_([0-9]+)_assignsubmission_[a-z]*_?/?")


def writer_of(id_: str) -> tuple[str, str]:
    """The name to show for a document, and what tells it from those of the same name."""
    id_ = unicodedata.normalize("NFC", id_)  # macOS takes accents apart
    found = _submission(id_)
    return (found[1], f"no. {found[2]}, {id_[found.end() :]}") if found else (id_, "")


def writer_key(id_: str) -> str:
    """What stays of an id when its writer hands in a file of another name."""
    id_ = unicodedata.normalize("NFC", id_)
    found = _submission(id_)
    return f"{found[1]}_{found[2]}" if found else id_


def _submission(id_: str) -> re.Match[str] | None:
    starts = (0, *(slash.end() for slash in re.finditer("/", id_)))
    return next(filter(None, (SUBMISSION.match(id_, start) for start in starts)), None)
