"""Where each tool's model files are, found without importing its library."""

import importlib.util
import json
import os
import re
import sys
from pathlib import Path

from cohpipe.errors import CohpipeError

BENEPAR_DEFAULT = "benepar_en3"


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
