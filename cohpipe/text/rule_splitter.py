"""The `lite` splitter: sentencex, on one paragraph at a time."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import sentencex

from cohpipe.text.words import (
    AFTERMARK,
    EMOJI,
    FOOTNOTE,
    OPENERS,
    TITLE,
    Span,
    find_words,
    plain_view,
    word_view,
)

# sentencex never ends a sentence between paired marks, so a stray one merges sentences and a long
# quotation becomes one. It is shown only apostrophes and short, closed brackets.
_PAIRED = re.compile(
    r"""(?P<kept>\([^()]{0,200}+\)|\[[^][]{0,200}+\]|(?<=\w)'(?=\w))"""
    r"""|[]["'(){}<>*_‹›\u3008-\u3011\u3014-\u301f（）]"""
)
_SPACED_STOP = re.compile(r"(?<=[^ .!?])( ++)([.!?])(?![.!?\d])(?! \.)")  # "the end . Next"
_CLOSERS = re.compile(r"""(?>(?:[]"')}*_.!?]|\[\d[\d,– -]{0,20}\]| ?\[(?:…|\.\.\.)\])*)""")
_MISSED_END = re.compile(
    r"""
    \b(?:art|con|fed|ill|may|me|miss|ok)\.(?=\ ++[^\W\d]|[A-Z][a-z])  # words, not abbreviations
    | \b(?:no|etc)\.(?=\ ++[A-Z])
    | (?<=\w)[!?][.!?]++(?=\ ++\w)                                      # really?! yes
    | [.!?]["']?\)(?=\ ++["']?[A-Z])                                   # (An aside.) Next
    """,
    re.VERBOSE,
)
_ABBREVIATION = re.compile(  # those that sentencex lacks
    r"\b(Assoc|Asst|Dept|Univ|approx|(?:eds?|esp|excl|incl|misc|resp|viz)(?=\. [^A-Z]))\."
)
_LETTER = re.compile(r"\w")
_LIST_NUMBER = re.compile(r" *\(?(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})[.)]+ *")

# What rules 2 add.
_OPENER = f"(?:{'|'.join(sorted(word.title() for word in OPENERS))})"
_NUMBERED = r"(?i:figs?|nos?|vols?|pp|ch|eq|sec|art|ver|rs)"  # as in Fig.3
_SUFFIX = (  # of a site or a file
    r"(?:com|org|net|edu|gov|info|biz|app|dev|io|co|uk|ca|au|de|fr|eu|tv|ly|ai|js|ts|py|rb|sh|md"
    r"|txt|pdf|docx?|xlsx?|pptx?|csv|json|ya?ml|toml|xml|html?|css|php|cpp|java|exe|zip|png|jpe?g"
    r"|gif|svg|log|cfg|ini|env)"
)
_ALSO_A_WORD = (  # that sentencex takes for an abbreviation
    "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Al|Art|Bart|Cal|Ida|Ken|Penn|Yahoo|DC|LA"
    "|No|O[Kk]|ME|MAY|NO|pH|arc|brig|exec|fig|hr|min|mm|ore|reps?)"
)
_SHORT_WORD = "i[nst]|[bm]e|u[ps]|[dgst]o|on"
# A stop ends a sentence if what precedes and follows it match a row. A group joins the sentence.
_ALSO_MISSED = [
    (re.compile(rf"(?:{before})\Z"), re.compile(after))
    for before, after in [
        (rf"\b{_ALSO_A_WORD}\.", r"""["']? ["']?[A-Z][a-z' ]"""),  # since May. Engineers
        (rf"\b(?!{TITLE}\.)[A-Za-z]{{2,6}}\.", rf" {_OPENER}[ ,']"),  # at Acme Inc. We
        (r"\b(?:St|Ms)\.", rf" {_OPENER}[ ,]"),  # on Mill St. We
        (r"(?i:\b(?:an?|plan|vitamin|grade|option|type|group)) [A-Z]\.", r" [A-Z][a-z]"),
        (r"[a-z](?<!by) I\.", r" [A-Z][a-z]*+ [a-z]"),  # So did I. Bo left
        (
            rf"(?<![^ ])(?!{TITLE}\.)(?:[A-Za-z][a-z']{{2,20}}|{_SHORT_WORD})[.!?]",
            rf"(?!{_SUFFIX}\b)(?:[a-z']{{2,20}}+|[ia]),? \w",  # a library.children use
        ),
        (
            rf"""\b(?!{_NUMBERED}\.)[A-Za-z]{{2,}}[)"']?[.!?]""",
            rf"""(["']?{FOOTNOTE}) ["']?[A-Z]""",  # had shrunk.12 Later
        ),
        (r"\d{4}\.", rf"(\d\d?) {_OPENER} "),  # in 1990.12 The
        (r"""[\w)"'][.!?]+""", rf"""["']?(?>{AFTERMARK}{{1,20}}) ?["']?\w"""),  # agreed.³ Nobody
        (EMOJI, rf" {_OPENER}[ ,']"),
    ]
]
_BEFORE_NAME = re.compile(r"\b(?:M[sx]|Ft)\.(?= )")  # where sentencex would end a sentence
_STOP = re.compile(rf"[.!?{EMOJI[1:]}")
_AFTERMARKS = re.compile(rf"(?>(?:{AFTERMARK}[.!?]*+)*)")
_REPORTING = re.compile(  # "Is it late?" Mara asked.
    rf"""\ (?:I|(?!{_OPENER}\ )(?:[A-Z][\w'-]*+\.?\ ){{0,2}}[A-Z][\w'-]*+)\ (?:\w+ly\ )?
    (?:ask|answer|add|call|shout|scream|yell|whisper|wonder|exclaim|demand|mutter|murmur|gasp|laugh
    |repeat|insist|snapp?|begg?|plead|sigh|groan|roar|[ei]nquir|repl[iy]|cr[iy]|sai|say|respond|sobb?
    |interrupt|announc|declar|continu|protest|warn|teas|cheer|shriek|hiss|bark|growl|mumbl|urg|agre
    |suggest|order|squeal|blurt|stammer|bellow|thought|told|tell|wrote|snort|retort|yelp|wail
    |moan|question|prompt|wanted\ to\ know)(?:e?[ds])?\b(?!\ that|:)""",
    re.VERBOSE,
)


def _masked(paragraph: str) -> str:
    unpaired = _PAIRED.sub(lambda match: match["kept"] or " ", paragraph)
    return _SPACED_STOP.sub(r"\2\1", _ABBREVIATION.sub(r"\1 ", unpaired))


def _proposed_ends(paragraph: str) -> Iterator[int]:
    masked = _masked(paragraph)
    for before, after in pairwise(sentencex.get_sentence_boundaries("en", masked)):
        start, following = before["start_index"], after["start_index"]
        end = start + len(masked[start:following].rstrip(" "))
        gap = paragraph[end:following]
        yield end + max(gap.rfind(stop) for stop in ".!?") + 1  # past a stop that was moved
    yield from (match.end() for match in _MISSED_END.finditer(masked))


def _also_missed(paragraph: str, proposed: set[int]) -> Iterator[int]:
    for at in {stop.end() for stop in _STOP.finditer(paragraph)} - proposed:
        for before, after in _ALSO_MISSED:
            match = after.match(paragraph, at)
            if match and before.search(paragraph, max(0, at - 30), at):
                yield match.end(1) if match.lastindex else at


def _ends(paragraph: str, mend: bool) -> Iterator[int]:
    """Where sentences end, after their closing quotes, brackets and footnote marks."""
    closed = 0
    proposed = set(_proposed_ends(paragraph))
    if mend:
        proposed -= {title.end() for title in _BEFORE_NAME.finditer(paragraph)}
        proposed |= set(_also_missed(paragraph, proposed))
    for end in sorted(proposed):
        if end <= closed:
            continue
        closers = _CLOSERS.match(paragraph, end)
        closed = closers.end() if closers else end
        if mend and (marks := _AFTERMARKS.match(paragraph, closed)):
            closed = marks.end()
        following = paragraph[closed : closed + 20].lstrip(" \"'([")[:1]
        quoted = paragraph[closed - 1] in "\"')]" and paragraph[end - 1] != "."  # "Why?" she asked
        runs_on = following.islower() and (quoted or paragraph.endswith("...", 0, end))
        reported = mend and quoted and _REPORTING.match(paragraph, closed)
        if following not in (",", ";", ":") and not runs_on and not reported:
            yield closed


def _starts(paragraph: str, mend: bool) -> list[int]:
    """Sentence starts. A list number or bare punctuation is no sentence of its own."""
    starts = [0]
    places = [0, *_ends(paragraph, mend), len(paragraph)]
    waiting = True  # the sentence so far has no word
    for start, end in pairwise(places):
        has_letter = _LETTER.search(paragraph, start, end) is not None
        if has_letter and not waiting:
            starts.append(start)
        if has_letter:
            waiting = _LIST_NUMBER.fullmatch(paragraph, start, end) is not None
    return starts


def rule_sentences(text: str, stretches: Sequence[Span], mend: bool) -> list[list[Span]]:
    """The words of each sentence. `mend` adds what rules 2 know about the ends of sentences."""
    view = plain_view(text)
    letters = word_view(text, view)
    return [
        find_words(letters, start + first, start + last)
        for start, end in stretches
        for first, last in pairwise([*_starts(view[start:end], mend), end - start])
    ]
