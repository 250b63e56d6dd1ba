"""Finding a head by its name, and checking what a user's head declares."""

import importlib
import inspect
import sys
from pathlib import Path

from cohpipe.errors import CohpipeError, suggest
from cohpipe.files import checksum
from cohpipe.heads.base import Head
from cohpipe.heads.model import own_inputs
from cohpipe.heads.own_inputs import OwnInput
from cohpipe.heads.shipped import HEADS
from cohpipe.inputs import INPUTS
from cohpipe.settings.fields import check_declared
from cohpipe.settings.loading import COMMON, shipped


def find_head(name: str) -> type[Head]:
    """A shipped head, or `package.module:Class`. That is imported: never pass it from a file."""
    if name in HEADS:
        return HEADS[name]
    module, _, attribute = name.partition(":")
    if not (module and attribute):
        raise CohpipeError(
            f'There is no head "{name}". {suggest(name, HEADS)} '
            "Or name your own as package.module:Class."
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        head = getattr(importlib.import_module(module), attribute)
    except Exception as error:  # the user's module may raise anything
        raise CohpipeError(
            f"--head {name} cannot be imported: {type(error).__name__}: {error}. "
            "Its module must be in the current folder or installed."
        ) from error
    if not (isinstance(head, type) and issubclass(head, Head)):
        raise CohpipeError(f"--head {name} is no head. Derive it from cohpipe.heads.Head.")
    if not head.inputs or not set(head.inputs) <= set(INPUTS):
        raise CohpipeError(
            f"--head {name} declares inputs = {head.inputs!r}. "
            f"Give a tuple of one or more of: {', '.join(INPUTS)}. "
            "The last two are for inputs that you compute yourself."
        )
    wholes = [each for each in INPUTS if not INPUTS[each].axis]
    if not {head.start, *head.start_extras} <= set(wholes):
        raise CohpipeError(
            f"--head {name} declares start = {head.start!r} and start_extras = "
            f"{head.start_extras!r}. The linear start can read: {', '.join(wholes)}."
        )
    for each, own in own_inputs(head, [*head.inputs, head.start, *head.start_extras]).items():
        if not (isinstance(own, OwnInput) and isinstance(own.width, int) and own.width > 0):
            raise CohpipeError(
                f"--head {name} reads {each}, and does not say how to compute it. Add "
                f"`{each} = OwnInput(function, width)` to the class, with a width of 1 or more."
            )
    for protocol in head.protocol_defaults.keys() - shipped("train"):
        raise CohpipeError(
            f'--head {name} has protocol_defaults for "{protocol}", which is no shipped protocol. '
            f"{suggest(protocol, shipped('train'))}"
        )
    check_declared(head.Settings, COMMON, f"--head {name}")
    return head


def source_hash(name: str) -> str:
    """The hash of the modules that define a user's head and its bases; "" for a shipped head."""
    if name in HEADS:
        return ""
    own = [each for each in find_head(name).__mro__ if issubclass(each, Head)]
    files = {inspect.getfile(c): None for c in own if not c.__module__.startswith("cohpipe.")}
    return checksum(b"".join(Path(file).read_bytes() for file in files))
