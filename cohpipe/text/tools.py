"""Splitters and parsers by name. Their libraries are imported only when one is loaded."""

from __future__ import annotations

from importlib import metadata
from typing import TYPE_CHECKING

from cohpipe.errors import CohpipeError
from cohpipe.settings.recipe import NEWEST_RULES
from cohpipe.text import model_files

if TYPE_CHECKING:
    from cohpipe.settings.recipe import Markup
    from cohpipe.text.annotations import Parser, Splitter


def load_splitter(
    name: str,
    model: str,
    max_words: int,
    device: str,
    markup: Markup = "auto",
    verbatim: bool = False,
    rules: int = NEWEST_RULES,
) -> Splitter:
    """`model` is "" for the default, a Stanza resources folder or a tokenizer's .pt file.
    Sentences over `max_words` (0: no limit) are cut into pieces that become sentences."""
    from cohpipe.text.splitting import TextSplitter

    if name == "sentencex":
        from cohpipe.text.rule_splitter import rule_sentences

        return TextSplitter(rule_sentences, max_words, markup, verbatim, rules)
    files = model_files.required_files(name, model)
    from cohpipe.text.stanza_splitter import StanzaSplitter

    return TextSplitter(StanzaSplitter(files, device), max_words, markup, verbatim, rules)


def load_parser(name: str, model: str, device: str) -> Parser:
    """`model` is "" for the default, the name of a Benepar model or its folder."""
    if name == "grammar":
        from cohpipe.text.grammar_parser import GrammarParser

        return GrammarParser()
    folder = model_files.required_files(name, model)[0].parent
    from cohpipe.text.benepar_parser import BeneparParser

    return BeneparParser(folder, device)


def tool_identity(name: str, model: str, *, fetch: bool) -> str | None:
    """The library's version and a hash of its model files, for cache keys. None if the files are
    absent and `fetch` is false."""
    release = _release(name)
    files = (
        model_files.required_files(name, model) if fetch else model_files.present_files(name, model)
    )
    if files is None:
        return None
    return f"{release} {model_files.files_hash(files)[:16]}" if files else release


def tool_status(name: str, model: str) -> tuple[bool, str]:
    """Whether a tool can run with no download, and a sentence that says why."""
    try:
        release, files = _release(name), model_files.present_files(name, model)
    except CohpipeError as error:
        return False, str(error)
    if files is None:
        fetched = model_files.can_fetch(name, model)
        fix = "It is downloaded on first use." if fetched else model_files.how_to_get(name, model)
        return False, f"{model_files.absence(name, model)} {fix}"
    if name in ("stanza", "benepar"):
        return True, f"{release} is ready, with its model in {files[0].parent}."
    return True, f"{release} is ready, and needs no download."


def _release(name: str) -> str:
    package = "textblob" if name == "grammar" else name
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        raise CohpipeError(
            f"The package {package} is not installed. Run: pip install {package}"
        ) from None
