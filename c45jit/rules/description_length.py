"""Release 8's measure of how many bits it takes to state a rule."""

import math

import numpy as np

from c45jit.data.sample import Sample
from c45jit.kernels.common.dtypes import Floats
from c45jit.kernels.rules.coverage import AMONG, Lists
from c45jit.rules.conditions import Conditions


def log_factorials(most: int) -> Floats:
    """lg n! for n from 0 to `most`."""
    return np.cumsum(np.log2(np.maximum(np.arange(most + 1), 1)))


def rule_bits(terms: Lists, conditions: Conditions, sample: Sample, redundancy: float) -> Floats:
    """The bits of each rule, none of which is without terms."""
    attributes, records = sample.data.schema.attributes, conditions.records
    value_bits = np.array([_value_bits(sample, index) for index in range(len(attributes))])
    naming_bits = _entropy(value_bits / (value_bits.sum() or 1.0)) / redundancy
    n_values, at = np.array([len(each.values) for each in attributes]), records["attribute"]
    each = naming_bits + np.where(records["relation"] == AMONG, n_values[at], value_bits[at])
    counts = np.diff(terms.starts)
    sums: Floats = np.add.reduceat(each[terms.items], terms.starts[:-1])
    bits: Floats = sums + np.log2(counts) - log_factorials(counts.max(initial=0))[counts]
    return bits


def _value_bits(sample: Sample, index: int) -> float:
    """The bits that name a value or a threshold of an attribute."""
    column, encoded = sample.data.columns[index], sample.encoding.columns[index]
    if column is None:
        return 0.0
    if encoded["is_nominal"]:
        is_known = column >= 0
        weights = np.bincount(column[is_known].astype(np.intp), sample.weights[is_known])
        return _entropy(weights / sample.total_weight)
    n_distinct = encoded["n_values"] + encoded["has_unknowns"]
    return 1 + math.log2(n_distinct) / 2 if n_distinct > 1 else 0.0


def _entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum())
