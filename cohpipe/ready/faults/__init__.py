"""The kinds of fault. Each is one file here and one line in `FAULT_KINDS`."""

from cohpipe.ready.faults import (
    connective,
    cut_off,
    hard_to_read,
    off_topic,
    order,
    reference,
    repeat,
    unintroduced,
)
from cohpipe.ready.faults.base import Kind

# Of a sentence's faults, the first in this order is reported: a garbled one seems off topic too.
_KINDS = (
    repeat.Repeat(),
    cut_off.CutOff(),
    hard_to_read.HardToRead(),
    off_topic.OffTopic(),
    reference.Reference(),
    unintroduced.Unintroduced(),
    connective.Connective(),
    order.Order(),
)
FAULT_KINDS: dict[str, Kind] = {kind.name: kind for kind in _KINDS}
