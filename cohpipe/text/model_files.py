"""Finding, fetching and hashing each tool's model files. Only a download imports its library."""

import importlib.util
import json
import logging
import os
import re
import socket
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from cohpipe.errors import CohpipeError
from cohpipe.files import file_checksum, fingerprint
from cohpipe.pretrained import OFFLINE, is_offline

BENEPAR_DEFAULT = "benepar_en3"
_TIMEOUT_SECONDS = 30


def _package_folder(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise CohpipeError(f"The package {package} is not installed. Run: pip install {package}")
    return Path(spec.origin).parent


def textblob_files() -> list[Path]:
    """The tagger's code and its lexicon."""
    folder = _package_folder("textblob")
    return [folder / "_text.py", folder / "en" / "en-lexicon.txt"]


def stanza_folder() -> Path:
    """Stanza's `DEFAULT_MODEL_DIR`."""
    if chosen := os.environ.get("STANZA_RESOURCES_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_dir  # installed with Stanza

    source = (_package_folder("stanza") / "_version.py").read_text(encoding="utf-8")
    release = re.findall(r"""__resources_version__ *= *["'](.+?)["']""", source)[0]
    return Path(user_cache_dir("stanza", "StanfordNLP", release)) / "resources"


def stanza_files(model: str) -> list[Path] | None:
    """The English tokenizer, then the character model that it reads, if any; None if absent."""
    place = Path(model).expanduser() if model else stanza_folder()
    if place.is_file():
        return [place]
    try:
        english = json.loads((place / "resources.json").read_bytes())["en"]
        name = english["packages"]["default"]["tokenize"]
        needs = english["tokenize"][name].get("dependencies", [])
        files = [place / "en" / "tokenize" / f"{name}.pt"]
        files += [place / "en" / need["model"] / f"{need['package']}.pt" for need in needs]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return files if all(file.is_file() for file in files) else None


def nltk_folders() -> list[Path]:
    """`nltk.data.path`, in its order."""
    if loaded := sys.modules.get("nltk.data"):  # a program may have added to it
        return [Path(folder) for folder in loaded.path]
    chosen = [Path(part) for part in os.environ.get("NLTK_DATA", "").split(os.pathsep) if part]
    prefix = Path(sys.prefix)
    parents = [Path("~"), prefix, prefix / "share", prefix / "lib"]
    if sys.platform == "win32":
        parents += map(Path, [os.environ.get("APPDATA", "C:\\"), "C:\\", "D:\\", "E:\\"])
    else:
        parents += map(Path, ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"])
    return [path.expanduser() for path in [*chosen, *(parent / "nltk_data" for parent in parents)]]


def benepar_files(model: str) -> list[Path] | None:
    """The files of a model folder, given by its path or by its name under NLTK's `models`."""
    places = [Path(model).expanduser()] if model else []
    places += [folder / "models" / (model or BENEPAR_DEFAULT) for folder in nltk_folders()]
    for place in places:
        if all(os.access(place / name, os.R_OK) for name in ("config.json", "benepar_model.bin")):
            return sorted(file for file in place.glob("[!.]*") if file.is_file())
    return None


def present_files(name: str, model: str) -> list[Path] | None:
    if name == "stanza":
        return stanza_files(model)
    if name == "benepar":
        return benepar_files(model)
    return textblob_files() if name == "grammar" else []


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
    wanted = model if model and can_fetch(name, model) else BENEPAR_DEFAULT
    # Not benepar.download, which NLTK stops behind a proxy or in a group-writable folder.
    return (
        f"With a browser or curl, fetch {wanted}.zip from the address that "
        "https://kitaev.com/benepar/index.xml gives for it. Unzip it, and give the folder that "
        "holds config.json and benepar_model.bin with --set parser_model=DIR."
    )


def absence(name: str, model: str) -> str:
    if name == "stanza":
        return f"There is no English Stanza tokenizer at {model or stanza_folder()}."
    wanted = model or BENEPAR_DEFAULT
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
    if is_offline():
        raise CohpipeError(f"{absence(name, model)} {OFFLINE} {how_to_get(name, model)}")
    logging.getLogger("cohpipe").info("Downloading %s's weights, once.", name.title())
    timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_TIMEOUT_SECONDS)  # Benepar's downloader has none of its own
    try:
        if name == "stanza":
            import stanza

            folder = str(stanza_folder())
            stanza.download("en", model_dir=folder, processors="tokenize", logging_level="ERROR")
        else:
            import benepar

            benepar.download(model or BENEPAR_DEFAULT, quiet=True, raise_on_error=True)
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
