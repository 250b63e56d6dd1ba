"""TeX draws an accent as a character of its own, over its letter."""

import re
import unicodedata
from typing import Any

GONE = "\0"  # keeps the place of a character that became part of another
_COMBINING = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_COMBINING)}]")


def with_accents_joined(text: str, letters: Any) -> str:
    """`letters` is PDFium's page of text. An accent typed for an apostrophe is over no letter."""
    from pypdfium2 import raw

    joined = list(text)
    for at in (accent.start() for accent in _ACCENT.finditer(text)):
        left, _, right, _ = letters.get_charbox(at)
        for near in (at + 1, at - 1, at + 2, at - 2):
            if not (0 <= near < len(text) and text[near].isalpha()):
                continue
            start, _, end, _ = letters.get_charbox(near, loose=True)
            base = {"ı": "i", "ȷ": "j"}.get(joined[near], joined[near])
            letter = unicodedata.normalize("NFC", base + _COMBINING[text[at]])
            if start <= (left + right) / 2 <= end and len(letter) == 1:
                joined[at], joined[near] = GONE, letter
                if abs(near - at) == 2 and raw.FPDFText_IsGenerated(letters, (near + at) // 2) == 1:
                    joined[(near + at) // 2] = GONE
                break
    return "".join(joined)
