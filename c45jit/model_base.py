"""What every kind of trained model can do, so that scoring and the commands take any of them."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from c45jit.errors import OptionError
from c45jit.kernels.common.dtypes import FloatGrid, Longs
from c45jit.options import Options
from c45jit.prediction.labels import label_array
from c45jit.schema import Schema

if TYPE_CHECKING:
    from c45jit.display.explanation import Explanation
    from c45jit.export.description import Description
    from c45jit.model import Model


class BaseModel(ABC):
    """The base of `Model` and `RuleSet`, which are frozen dataclasses with these two fields."""

    schema: Schema
    options: Options
    _noun: str  # for messages
    _end_noun: str  # what a row ends at

    def __reduce__(self) -> tuple[Any, ...]:
        # Without its caches, and with plugins by name, so that it unpickles where they are absent.
        bare = replace(self, options=self.options.by_name())  # type: ignore[type-var]
        return type(self), tuple(vars(bare).values())

    def __str__(self) -> str:
        return self.to_text()

    @cached_property
    def classes(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return label_array(self.schema.classes)

    @abstractmethod
    def predict(self, X: Any) -> NDArray[Any]: ...
    @abstractmethod
    def predict_indices(self, X: Any) -> Longs: ...
    @abstractmethod
    def predict_proba(self, X: Any) -> FloatGrid: ...
    @abstractmethod
    def apply(self, X: Any) -> Longs: ...
    @abstractmethod
    def to_text(self) -> str: ...
    @abstractmethod
    def to_html(self) -> str: ...
    @abstractmethod
    def predictor(self) -> Any:
        """Internal: what does the work of `predict`. Its `tested` lists the attributes needed."""

    @abstractmethod
    def _explain(self, row: Any) -> "Explanation": ...
    @abstractmethod
    def _describe(self) -> "Description": ...

    def explain(self, row: Any, pruned: bool = True) -> "Explanation":
        """Why one row gets its answer: its tests and leaves, or its rule and those that it fails.

        Parameters
        ----------
        row
            A mapping from attributes' names to values, in which absent ones are unknown; the values
            in order, as a sequence or a line like ``"sunny,75,?,true"``; or a table of one row.
        pruned
            For a tree, whether to use the pruned one.
        """
        return self.chosen(pruned)._explain(row)

    def export(
        self,
        kind: str,
        pruned: bool = True,
        *,
        table: str | None = None,
        key: str | None = None,
        dialect: str | None = None,
        readable: bool = False,
        float32: bool = False,
    ) -> str | bytes:
        """The model in a form that runs without c45jit, and answers as `predict` does.

        Parameters
        ----------
        kind
            ``"sql"`` (a query), ``"python"`` (a module) or ``"json"``, which give text; or
            ``"onnx"``, which gives bytes.
        pruned
            For a tree, whether to export the pruned one.
        table
            For SQL, the table to classify. The default is ``cases``.
        key
            For SQL, a column that identifies the rows. The result has it first, and in its order.
        dialect
            For SQL, ``"postgresql"``; or ``"sqlite"`` or ``"duckdb"``, which share the default.
        readable
            For SQL, whether to write a plain CASE with a line for each leaf or rule.
        float32
            For ONNX, whether numbers are fed as float32.
        """
        from c45jit.export import export

        return export(self.chosen(pruned)._describe(), kind, table, key, dialect, readable, float32)

    def ends(self, X: Any) -> Longs:
        """Internal: where each row ends, as scoring reports it."""
        return self.apply(X)

    def as_tree(self, need: str) -> "Model":
        """Internal: itself, if it is a single tree. Otherwise an error says what it lacks."""
        raise OptionError(f"A {self._noun} has no {need}. Use the model that it was made from.")

    def chosen(self, pruned: bool) -> "BaseModel":
        """Internal: itself, or else the model that answers from its unpruned tree."""
        return self if pruned else self.as_tree("unpruned tree").chosen(False)
