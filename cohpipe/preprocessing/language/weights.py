"""Fetching Stanza's and Benepar's weights when they are missing, and hashing them."""

import logging
import os
import socket
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from cohpipe.errors import CohpipeError
from cohpipe.files import file_checksum, fingerprint
from cohpipe.preprocessing.language import locations

_TIMEOUT_SECONDS = 30


def present_files(name: str, model: str) -> list[Path] | None:
    if name == "stanza":
        return locations.stanza_files(model)
    if name == "benepar":
        return locations.benepar_files(model)
    return locations.textblob_files() if name == "grammar" else []


def can_fetch(name: str, model: str) -> bool:
    published = name == "benepar" and model.startswith("benepar_") and model.isidentifier()
    return not model or published


def how_to_get(name: str, model: str) -> str:
    if name == "stanza":
        return (
            'On a machine with a network, run `python -c "import stanza; '
            "stanza.download('en', model_dir='stanza', processors='tokenize')\"`, and give that "
            "folder, or a tokenizer's .pt file, as the splitter's model."
        )
    wanted = model if model and can_fetch(name, model) else locations.BENEPAR_DEFAULT
    # Not benepar.download, which NLTK stops behind a proxy or in a group-writable folder.
    return (
        f"With a browser or curl, fetch {wanted}.zip from the address that "
        "https://kitaev.com/benepar/index.xml gives for it. Unzip it, and give the folder that "
        "holds config.json and benepar_model.bin with --set parser_model=DIR."
    )


def absence(name: str, model: str) -> str:
    if name == "stanza":
        return f"There is no English Stanza tokenizer at {model or locations.stanza_folder()}."
    wanted = model or locations.BENEPAR_DEFAULT
    return f"There is no Benepar model {wanted}, as a folder or under NLTK's models."


def required_files(name: str, model: str) -> list[Path]:
    """The model's files. Published weights are downloaded if, and only if, they are missing."""
    files = present_files(name, model)
    if files is None and can_fetch(name, model):
        _fetch(name, model)
        files = present_files(name, model)
    if files is None:
        raise CohpipeError(f"{absence(name, model)} {how_to_get(name, model)}")
    return files


def _fetch(name: str, model: str) -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "TRUE", "YES"):
        offline = "HF_HUB_OFFLINE forbids a download."
        raise CohpipeError(f"{absence(name, model)} {offline} {how_to_get(name, model)}")
    logging.getLogger("cohpipe").info("Downloading %s's weights, once.", name.title())
    timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_TIMEOUT_SECONDS)  # Benepar's downloader has none of its own
    try:
        if name == "stanza":
            import stanza

            folder = str(locations.stanza_folder())
            stanza.download("en", model_dir=folder, processors="tokenize", logging_level="ERROR")
        else:
            import benepar

            benepar.download(model or locations.BENEPAR_DEFAULT, quiet=True, raise_on_error=True)
    except Exception as error:  # each of their HTTP clients has its own classes
        raise CohpipeError(
            f"{absence(name, model)} The download failed: {error}. {how_to_get(name, model)}"
        ) from error
    finally:
        socket.setdefaulttimeout(timeout)


def files_hash(files: Sequence[Path]) -> str:
    """By content alone, so that a copy on another machine has the same hash."""
    try:
        stats = [(file.resolve(), file.stat()) for file in files]
        return fingerprint([_checksum(file, s.st_size, s.st_ctime_ns) for file, s in stats])
    except OSError as error:
        raise CohpipeError(
            f"Cannot read {error.filename}: {error.strerror}. Check its permissions."
        ) from error


@cache
def _checksum(file: Path, size: int, changed: int) -> str:
    """A file is read again only when its size or time has changed."""
    return file_checksum(file)
