"""What the training cases were like, which a model keeps in order to notice drift."""

from ctypes import c_double
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from c45jit.kernels.common.dtypes import Floats
from c45jit.schema import Schema

if TYPE_CHECKING:
    from c45jit.data.sample import Sample

_FEW_VALUES, _MANY_ROWS_A_VALUE = 10, 50


class Profile(NamedTuple):
    """Figures for each attribute of a schema. The shares are of rows, whatever they weigh.

    Attributes
    ----------
    low, high
        A continuous attribute's least and greatest number; otherwise NaN.
    unknown
        The share of unknown values.
    unseen
        For a nominal attribute of many values, the share of rows whose value no other row has.
        That is the share of unseen values to expect in new rows (the Good-Turing estimate).
    """

    low: Floats
    high: Floats
    unknown: Floats
    unseen: Floats

    @classmethod
    def of(cls, sample: "Sample") -> "Profile":
        """Read the figures off the encoding, with a pass only over the columns that need one."""
        attributes, records = sample.data.schema.attributes, sample.encoding.columns
        n_rows, (low, high) = len(sample.data), np.full((2, len(records)), np.nan)
        unknown, unseen = np.zeros((2, len(records)))
        fields = (records[name].tolist() for name in ("values_address", "n_values", "has_unknowns"))
        for index, (address, n_values, has_unknowns) in enumerate(zip(*fields, strict=True)):
            column: Any = sample.data.columns[index]
            is_number = attributes[index].kind == "continuous"
            if has_unknowns:
                is_unknown = np.isnan(column) if is_number else column < 0
                unknown[index] = np.count_nonzero(is_unknown) / n_rows
            if is_number and n_values:
                low[index] = c_double.from_address(address).value
                high[index] = c_double.from_address(address + 8 * (n_values - 1)).value
            elif n_values > max(_FEW_VALUES, n_rows / _MANY_ROWS_A_VALUE):
                unseen[index] = np.count_nonzero(np.bincount(column[column >= 0]) == 1) / n_rows
        return cls(low, high, unknown, unseen)

    @classmethod
    def lacking(cls, schema: Schema, n_cases: float) -> "Profile":
        """For a model that kept none. The most that can be unique is one case for each value."""
        counts = np.array([len(attribute.values) for attribute in schema.attributes])
        infinite = np.full(len(counts), np.inf)
        unseen = np.minimum((counts > _FEW_VALUES) * counts / max(n_cases, 1), 1)
        return cls(-infinite, infinite, np.full(len(counts), np.nan), unseen)
