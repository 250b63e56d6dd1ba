"""The table that `reproduce` prints."""

from collections.abc import Iterator

from cohpipe.experiments.catalogue import Figure, TableSpec, find_table
from cohpipe.experiments.reproduction import Reproduction, RowResult, Setup
from cohpipe.reports.tables import Format, Table, figure, p_value

_OPTIMISTIC = "best on test (optimistic)"
_T_TEST = "p against published"


def render_reproduction(result: Reproduction, form: Format = "text") -> str:
    table = find_table(result.table)
    shown = _Columns(table, result)
    lines = [line for row in (*result.rows, *result.baselines) for line in shown.lines(row)]
    columns = shown.columns(with_runs=form == "csv")
    grid = [[line.get(key, "") for key in columns] for line in lines]
    notes = list(_notes(table, result))
    if form == "text":
        notes += ["", *(f"{row.run}: {row.name}" for row in result.rows if row.run)]
    return Table(list(columns.values()), grid, _title(table, result), notes).render(form)


class _Columns:
    """Cells are found by key, so that a user's group may have any name."""

    def __init__(self, table: TableSpec, result: Reproduction) -> None:
        self._table, self._result, setup = table, result, result.setup
        self._metric = setup.metric if setup else ""
        self._groups = setup.groups if setup and len(setup.groups) > 1 else []
        self._other_part = "validation" if table.part == "test" else "test"

    def columns(self, *, with_runs: bool) -> dict[str, str]:
        table, result = self._table, self._result
        own = {"mean": "mean of groups" if self._groups else "ours"}
        if result.same_task:
            own |= {"published": "published", "p": _T_TEST}
        elif table.corpus:
            own["published"] = f"published on {table.corpus} (accuracy, %)"
        own |= {"other": self._other_part, "parameters": "parameters"}
        if any(row.test_best is not None for row in result.rows):
            own["best"] = _OPTIMISTIC
        if with_runs:
            own["run"] = "run"
        taken = {"model", "about", *own.values()}
        groups = {f"group {g}": f"group {g}" if g in taken else g for g in self._groups}
        return {"name": "model", **groups, **own}

    def lines(self, row: RowResult) -> Iterator[dict[str, str]]:
        """Our figures, then the paper's for each group where it gives them."""
        published = {}
        if row.published and self._result.same_task:
            groups = [group for group in self._groups if group in row.published.groups]
            published = {f"group {g}": self._printed(row.published.groups[g]) for g in groups}
        line = {"name": row.name, "run": row.run or ""}
        if row.published:
            line["published"] = self._printed(row.published)
        if row.status == "published only":
            yield {**line, **published, "mean": row.status}
            return
        yield {**line, **({"mean": row.status} if row.status == "unfinished" else self._ours(row))}
        if published:
            yield {"name": f"{row.name} (published)", **published}

    def _ours(self, row: RowResult) -> dict[str, str]:
        percent = self._metric == "accuracy"
        other = (row.validation if self._other_part == "validation" else row.metrics) or {}
        cells = {
            f"group {name}": figure(each.mean, each.sd, percent=percent)
            for name, each in row.groups.items()
        }
        cells["mean"] = figure(row.mean, row.sd, percent=percent)
        own = other[self._metric]
        cells["other"] = figure(own["mean"], own["sd"], percent=percent)
        if row.status == "trained":
            cells["parameters"] = f"{row.parameters:,}"
            cells["best"] = figure(row.test_best, percent=percent)
            cells["p"] = p_value(row.p_published) if row.published else ""
        return cells

    def _printed(self, published: Figure) -> str:
        """With the paper's own number of digits."""
        mean, sd = (
            "" if value is None else f"{100 * value:.{self._table.digits}f}"
            for value in (published.mean, published.sd)
        )
        return f"{mean} ({sd})" if sd else mean


def _title(table: TableSpec, result: Reproduction) -> str:
    name = f"{table.name}: {table.title}"
    if table.corpus is None:
        name += f", on {result.corpus}"
    elif not result.same_task:
        name = f"The rows of {table.name} ({table.title}), on {result.corpus}"
    return "\n".join(
        [f"{name}.", *(_setup_lines(result.setup, table.part) if result.setup else ())]
    )


def _setup_lines(setup: Setup, part: str) -> list[str]:
    epochs = " or ".join(map(str, setup.epochs))
    return [
        f"{part.capitalize()} {setup.metric}{' in per cent' * (setup.metric == 'accuracy')}, "
        f"mean (sd) over {setup.seeds} seed{'s' * (setup.seeds > 1)} and "
        f"{setup.folds} fold{'s' * (setup.folds > 1)} ({setup.folds_source}).",
        f"Recipe {setup.recipe} with {setup.encoder}; protocol {setup.protocol}, "
        f"at most {epochs} epoch{'s' * (epochs != '1')}.",
        *([f"Word vectors: {setup.word_vectors}."] if setup.word_vectors else []),
    ]


def _notes(table: TableSpec, result: Reproduction) -> Iterator[str]:
    if result.same_task and result.setup and set(result.setup.groups) != set(table.groups):
        yield (
            f"The published mean is over {len(table.groups)} groups and ours over "
            f"{len(result.setup.groups)}, so it is not tested."
        )
    elif result.same_task:
        yield "p is the one-sample t-test of our seeds' scores against the published mean."
    elif table.corpus:
        yield (
            f"The published figures belong to the paper's corpus, {table.corpus}, with its own "
            "labels and groups. They are not comparable with ours here."
        )
    if any(row.status == "published only" for row in result.rows):
        yield "To train the row with coreference too, run: pip install 'cohpipe[coreference]'"
    if any(row.test_best is not None for row in result.rows):
        yield "The optimistic column picks each epoch on the test set. It selects no model."
    if result.skipped:
        first = result.skipped[0]
        yield (
            f"Documents left out: {len(result.skipped)}, first {first.where} ({first.reason}); "
            "--json lists them all."
        )
    if unfinished := sum(row.status == "unfinished" for row in result.rows):
        yield (
            f"This shard left {unfinished} run{'s' * (unfinished > 1)} unfinished. When every "
            "shard has ended, run the command without --shard to print the whole table."
        )
