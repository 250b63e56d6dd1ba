"""The shards of one step under one key, found by document."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cohpipe.errors import CohpipeError
from cohpipe.files import read_sealed, write_sealed
from cohpipe.progress import log
from cohpipe.store.keys import FORMAT, StepKey
from cohpipe.store.shard import SHARD_FILE, Shard, remove_shard

if TYPE_CHECKING:
    from cohpipe.store.formats import Extent, Record

DESCRIPTION = "step.json"


class StepStore:
    """There is no shared index: each process lists the manifests, which only ever appear whole."""

    def __init__(self, root: Path, name: str, key: str) -> None:
        self.folder = root / name / key
        self.lost: set[str] = set()  # documents whose shard was found damaged
        self._listed: set[str] = set()
        self._homes: dict[str, list[tuple[Shard, int]]] = defaultdict(list)
        self._checked: dict[Path, bool] = {}  # manifest -> whether the check was thorough

    def refresh(self) -> None:
        """Take in the shards that have appeared since the last call."""
        try:
            names = set(os.listdir(self.folder))  # noqa: PTH208 (far quicker on a large folder)
        except FileNotFoundError:
            return
        if DESCRIPTION in names - self._listed:
            read_sealed(self.folder / DESCRIPTION, FORMAT)  # which refuses a newer format
        for name in sorted(names - self._listed):
            if SHARD_FILE.fullmatch(name) and name.endswith(".json"):
                self._open(self.folder / name)
        self._listed |= names

    def missing(self, documents: Iterable[str], *, thorough: bool = False) -> list[str]:
        """The documents that no sound shard holds."""
        return [key for key in documents if self._find(key, thorough=thorough) is None]

    def count(self, document: str, name: str) -> int:
        found = self._find(document, thorough=False)
        return found[0].counts[name][found[1]] if found and name in found[0].counts else 0

    def write(
        self,
        documents: Sequence[str],
        records: Sequence["Record"],
        counts: Sequence[Mapping[str, int]],
        in_hdf5: Collection[str],
    ) -> None:
        """Store one shard. Fields that are not named in `in_hdf5` go to Parquet."""
        from cohpipe.store import formats

        contents = {}
        if arrays := [name for name in records[0] if name in in_hdf5]:
            contents[".h5"] = formats.to_hdf5(documents, records, arrays)
        if columns := [name for name in records[0] if name not in in_hdf5]:
            contents[".parquet"] = formats.to_parquet(documents, records, columns)
        totals = {name: [each[name] for each in counts] for name in counts[0]}
        shard = Shard.write(self.folder, documents, totals, contents)
        self._add(shard)
        self._checked[shard.manifest] = True

    def read(self, documents: Sequence[str]) -> list["Record"]:
        """Every field of these documents, from shards whose checksums hold."""
        from cohpipe.store import formats

        records: list[dict[str, Any]] = [{} for _ in documents]
        for shard, rows in self._by_shard(documents):
            if ".h5" in shard.files:
                extents = formats.hdf5_extents(shard.manifest.with_suffix(".h5"), None)
                for place, row in rows:
                    records[place].update({name: e[row].read() for name, e in extents.items()})
            if ".parquet" in shard.files:
                columns = formats.from_parquet(shard.manifest.with_suffix(".parquet"))
                for place, row in rows:
                    records[place].update({name: c[row] for name, c in columns.items()})
        return list(records)

    def locate(
        self, documents: Sequence[str], fields: Collection[str]
    ) -> dict[str, list["Extent"]]:
        """Where these documents' arrays lie, in shards whose checksums hold."""
        from cohpipe.store import formats

        found: dict[str, dict[int, Extent]] = {name: {} for name in fields}
        for shard, rows in self._by_shard(documents):
            extents = formats.hdf5_extents(shard.manifest.with_suffix(".h5"), fields)
            for name in fields:
                found[name].update({place: extents[name][row] for place, row in rows})
        return {name: [found[name][place] for place in range(len(documents))] for name in fields}

    def describe(self, step: StepKey, recipe: Mapping[str, object]) -> None:
        """Record what the key stands for, for people and for later runs."""
        if read_sealed(self.folder / DESCRIPTION, FORMAT) is None:
            record = {"format": FORMAT, "settings": step.all_settings, "recipe": recipe}
            write_sealed(self.folder / DESCRIPTION, record)

    def _open(self, manifest: Path) -> None:
        if shard := Shard.open(manifest):
            self._add(shard)
        elif manifest.exists():
            from cohpipe.store.formats import documents_in

            log.warning("%s is damaged, so its shard is not used.", manifest)
            for suffix in (".h5", ".parquet"):
                self.lost.update(documents_in(manifest.with_suffix(suffix)))
            remove_shard(manifest)

    def _add(self, shard: Shard) -> None:
        self._listed.add(shard.manifest.name)
        for row, key in enumerate(shard.documents):
            self._homes[key].append((shard, row))

    def _find(self, document: str, *, thorough: bool) -> tuple[Shard, int] | None:
        found = None
        # Spare copies get the quick check too, or a damaged one would stay for ever.
        for home in self._homes.get(document, ()):
            if self._sound(home[0], thorough=thorough and found is None):
                found = found or home
        return found

    def _sound(self, shard: Shard, *, thorough: bool) -> bool:
        checked = self._checked.get(shard.manifest)
        if checked is None or (thorough and not checked):
            if damage := shard.damage(thorough=thorough):
                self._discard(shard, *damage)
                return False
            self._checked[shard.manifest] = thorough
        return True

    def _discard(self, shard: Shard, path: Path, reason: str) -> None:
        if shard.manifest.exists():  # else it was pruned, which is no damage
            log.warning("%s is damaged (%s), so it is not used.", path, reason)
            self.lost.update(shard.documents)
            remove_shard(shard.manifest)
        for key in shard.documents:
            self._homes[key] = [home for home in self._homes[key] if home[0] is not shard]

    def _by_shard(self, documents: Sequence[str]) -> Iterator[tuple[Shard, list[tuple[int, int]]]]:
        """Each shard with its (place among the documents, row in the shard) pairs."""
        groups: dict[Path, tuple[Shard, list[tuple[int, int]]]] = {}
        for place, key in enumerate(documents):
            found = self._find(key, thorough=True)
            if found is None:
                raise CohpipeError(
                    f"{self.folder} lost a shard while it was in use. Run the same command "
                    "again: it computes only what is missing."
                )
            groups.setdefault(found[0].manifest, (found[0], []))[1].append((place, found[1]))
        return iter(groups.values())


def descriptions(root: Path, name: str) -> dict[str, dict[str, Any]]:
    """What each key of a step stands for, the oldest first."""
    paths = sorted((root / name).glob(f"*/{DESCRIPTION}"), key=lambda path: path.stat().st_mtime)
    return {path.parent.name: record for path in paths if (record := read_sealed(path, FORMAT))}


def held_documents(folder: Path) -> set[str]:
    """The documents that a step's manifests list under one key. No data file is checked."""
    shards = (Shard.open(path) for path in folder.glob("shard-*.json"))
    return {key for shard in shards if shard for key in shard.documents}
