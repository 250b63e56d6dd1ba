"""check-head."""

from collections.abc import Mapping

from cohpipe.heads.registry import find_head
from cohpipe.settings.loading import load_protocol
from cohpipe.training import head_checks


def check_head(
    name: str, protocol: str | None, settings: Mapping[str, object]
) -> list[head_checks.Check]:
    head = find_head(name)
    loaded = load_protocol(
        protocol, settings, head=name, own=head.Settings, defaults=head.protocol_defaults
    )
    return list(head_checks.check_head(head, loaded))
