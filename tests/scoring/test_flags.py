"""The flag for other languages."""

import pytest

from cohpipe.scoring.flags import flags
from cohpipe.text.prose import Prose
from cohpipe.text.tools import load_splitter

ENGLISH = [
    "Install dependencies. Run migrations. Start server. Open browser. Create account. Verify it.",
    "Run kubectl apply. Check nginx ingress. Rollback via helm.",
    "i tink skool iz gud becuz we lern alot. my techer iz nise.",
    "Call os.fsync(fd) after flush(). Pass O_CLOEXEC to os.open(), or set stdin=DEVNULL.",
    "42. 43 🐝",
]
FOREIGN = [
    "Das ist gut. Ich mag es.",
    "Hola amigo. Buenos días.",
    "Il pleut. Nous restons à la maison.",
    "Saya suka membaca. Buku ini bagus.",
    "我们今天去学校。天气很好。",
]


@pytest.mark.parametrize("text", ENGLISH + FOREIGN)
def test_only_other_languages_are_flagged(text):
    [split] = load_splitter("sentencex", "", 100, "cpu")([text])
    assert ("probably not English" in flags(Prose(text, split), None)) == (text in FOREIGN)
