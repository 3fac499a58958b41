"""Ranking groups of nominal attributes by what joining them does to the error."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

from c45jit.data import Dataset
from c45jit.data.column_roles import find_columns
from c45jit.display.pictures.drawing import Drawing
from c45jit.errors import DataError, OptionError
from c45jit.experiments import plots, variants
from c45jit.experiments.folds import Folding
from c45jit.experiments.result import Result
from c45jit.experiments.result_table import ResultTable, number
from c45jit.experiments.runner import RunOptions
from c45jit.io.atomic_files import StrPath
from c45jit.schema import Combination

if TYPE_CHECKING:
    import polars as pl

_MOST_SHOWN = 25


def rank_merges(
    data: Dataset,
    among: Iterable[Hashable] | None = None,
    *,
    groups: Iterable[Iterable[Hashable]] | None = None,
    folds: int = 10,
    repeats: int = 1,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    results: StrPath | None = None,
    progress: bool = True,
    **options: Any,
) -> "Merges":
    """Cross-validate `Dataset.merge` of each pair of nominal attributes.

    Parameters
    ----------
    data
        Labelled cases.
    among
        The attributes to pair, by name or position. The default is all the nominal ones.
    groups
        Groups of two or more attributes to try in place of the pairs.
    folds, repeats, random_state, n_jobs, results, progress
        As for `compare`.
    **options
        The options of `train`.
    """
    running = RunOptions(Folding.of(folds, repeats, random_state), n_jobs, results, progress)
    running.folding.check(data)
    tried = _choose_groups(data, among, groups)
    changes = {str(Combination(group)): partial(Dataset.merge, names=group) for group in tried}
    return Merges(variants.score_variants(data, changes, running, options), tried)


def _choose_groups(data: Dataset, among: Any, groups: Any) -> tuple[tuple[str, ...], ...]:
    schema = data.schema
    if among is not None and groups is not None:
        raise OptionError("Give the attributes to pair, or the groups to try, but not both.")
    if groups is None:
        nominal = [i for i, each in enumerate(schema.attributes) if each.kind == "nominal"]
        chosen = nominal if among is None else find_columns(schema.names, among, "one to merge")
        groups = combinations([schema.names[i] for i in sorted(chosen)], 2)
    tried: dict[tuple[str, ...], None] = {}
    one_row = data.take([0])
    for group in groups:
        group = group if isinstance(group, str) or not isinstance(group, Iterable) else list(group)
        one_row.merge(group)  # what cannot be merged is refused before any work
        positions = sorted(find_columns(schema.names, group, "one to merge"))
        tried[tuple(schema.names[i] for i in positions)] = None
    if not tried:
        raise DataError(
            "Merging needs two nominal attributes. If a column's numbers are only codes, mark it "
            "with nominal= or --nominal."
        )
    return tuple(tried)


@dataclass(frozen=True, eq=False, repr=False)
class Merges(Result):
    """What `rank_merges` found. Use it as ``data.merge(result.best)``.

    Attributes
    ----------
    groups
        The names of the attributes in each group that was tried.
    """

    groups: tuple[tuple[str, ...], ...]

    title = "Merging nominal attributes"
    _findings = ("best", "summary")

    @cached_property
    def summary(self) -> "pl.DataFrame":
        """A row for each group, by rising error and then size."""
        import polars as pl

        frame = pl.DataFrame(
            {
                "merged": self.scores.subjects[1:],
                "attributes": list(map(list, self.groups)),
                **variants.changes_in_error(self.scores),
                "size": self.scores["size"][1:, 0].mean(axis=1),
            }
        )
        return frame.sort(pl.col("error").round(12), "size", maintain_order=True)

    @property
    def best(self) -> list[str]:
        """The group of least error. `summary` says whether that is less than without merging."""
        return list(self.summary["attributes"][0])

    def tables(self) -> list[ResultTable]:
        top = self.summary.head(_MOST_SHOWN)
        columns = {
            "Merged": top["merged"],
            "Error %": [number("error", error) for error in top["error"]],
            "Size": [number("size", size) for size in top["size"]],
        }
        title = "Merges by cross-validated error"
        if len(top) < len(self.groups):
            title += f": the best {len(top)} of {len(self.groups):,}"
        return [variants.table(title, columns, top, self.scores)]

    def plots(self) -> dict[str, Drawing]:
        """``"merges"``."""
        top = self.summary.head(_MOST_SHOWN)
        change, margin = (100 * top[name].to_numpy() for name in ("error_change", "margin"))
        panels = {"Change in error if merged, %": (change, margin)}
        note = "Left of 0 is better. Lines are 95% intervals."
        return {"merges": plots.bars("Merges", top["merged"].to_list(), panels, note)}
