"""Seeded tables that, between them, take the grower down each of its paths.

It counts by value or keeps sorted lists, looks up whole weights or computes fractional ones, and
bounds blocks of two classes or scans many, according to a node's size and its distinct values.
"""

from dataclasses import dataclass, field, replace

import numpy as np

import c45jit
from c45jit import Attribute, Schema

FLOATS = ("float",) * 4
TIES = ("int:2", "int:5", "int:16", "int:70", "int:300", "spike")
NOMINAL = ("nominal:2", "nominal:3", "nominal:3", "nominal:7", "nominal:40")
MIXED = ("float", "int:6", "nominal:3", "float32", "int:200", "nominal:12")

WEIGHTS = {
    None: lambda rng, n: None,
    "whole": lambda rng, n: rng.integers(0, 5, n).astype(float) + (np.arange(n) == 0),
    "heavy": lambda rng, n: rng.choice([1.0, 3.0, 1000.0, 250_000.0], n, p=[0.5, 0.3, 0.19, 0.01]),
    "fractional": lambda rng, n: rng.uniform(0.05, 3, n),
    "tenths": lambda rng, n: rng.integers(1, 25, n) / 10,  # sums land on limits, but for rounding
    "normalised": lambda rng, n: rng.dirichlet(np.ones(n)),
    "tiny": lambda rng, n: np.where(rng.random(n) < 0.3, 10 ** rng.uniform(-12, -3, n), 2.0),
}


@dataclass(frozen=True)
class Recipe:
    """`columns` holds kinds such as "nominal:7", with the number of values after the colon."""

    rows: int
    columns: tuple
    classes: int = 2
    unknown: float = 0.0
    weights: str | None = None
    noise: float = 0.1
    stripes: int = 0
    options: dict = field(default_factory=dict)
    seed: int = 0

    def build(self):
        """The training table."""
        return self._table().take(np.arange(self.rows))

    def held_out(self):
        """Further rows from the same source, with unknown cells whether or not training has any."""
        table = replace(self, unknown=max(self.unknown, 0.1))._table()
        return table.take(np.arange(self.rows, self.rows + 100))

    def _table(self):
        rng, n = np.random.default_rng(self.seed), self.rows + 100
        made = [column(rng, f"x{i}", kind, n) for i, kind in enumerate(self.columns)]
        attributes, columns, effects = zip(*made, strict=True)
        if self.stripes:
            # Runs of one class along the first column are peeled off singly, giving a deep tree.
            labels = ranks(columns[0]) * self.stripes // n % self.classes
        else:
            signal = sum(effects) + 2 * effects[0] * effects[-1]
            labels = ranks(signal) * self.classes // n
        labels = np.where(rng.random(n) < self.noise, rng.integers(0, self.classes, n), labels)
        weights = WEIGHTS[self.weights](rng, n)
        # The last column stays complete, so that whole and fractional nodes share a tree.
        for attribute, cells in zip(attributes[:-1], columns[:-1], strict=True):
            cells[rng.random(n) < self.unknown] = -1 if attribute.kind == "nominal" else np.nan
        schema = Schema(attributes, tuple(f"c{i:02}" for i in range(self.classes)))
        return c45jit.Dataset(schema, columns, labels.astype(np.int32), weights)


def ranks(numbers):
    ordered = np.sort(numbers)
    return np.searchsorted(ordered, numbers)


def column(rng, name, kind, n):
    """An attribute, its cells, and what each cell adds to the hidden score that sets the class."""
    kind, _, count = kind.partition(":")
    if kind == "nominal":
        values = tuple(f"v{i:03}" for i in range(int(count)))
        codes = rng.choice(len(values), n, p=rng.dirichlet(np.full(len(values), 2.0)))
        effect = rng.normal(size=len(values))[codes]
        return Attribute(name, "nominal", values), codes.astype(np.int32), effect
    if kind == "int":
        cells = rng.integers(0, int(count), n).astype(float)
        return Attribute(name, "continuous"), cells, 3 * cells / int(count) - 1.5
    cells = rng.normal(size=n)
    if kind == "spike":
        cells[rng.random(n) < 0.7] = 0.0
    if kind == "float32":
        return Attribute(name, "continuous", unit="float32"), cells.astype(np.float32), cells
    return Attribute(name, "continuous"), cells, cells.copy()


def random_recipe(seed):
    """A small table with every property, and every option, drawn at random."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    options = {
        "min_cases": pick(1, 2, 2, 2, 5),
        "confidence": pick(0.25, 0.25, 0.03, 0.45),
        "max_depth": pick(None, None, None, 1, 3),
        "threshold": pick("value", "midpoint"),
        "missing": pick("fractional", "fractional", "most_common"),
        "class_weight": pick(None, None, None, {"c00": 3, "c01": 1}, {"c00": 0.3, "c01": 0.7}),
    }
    return Recipe(
        rows=pick(5, 8, 13, 20, 40, 70, 130, 260),
        columns=tuple(pick(*FLOATS, *TIES, *NOMINAL) for _ in range(pick(1, 2, 3, 5))),
        classes=pick(2, 2, 3, 12),
        unknown=pick(0, 0, 0.05, 0.4),
        weights=pick(None, None, None, *WEIGHTS),
        noise=pick(0, 0.1, 0.5),
        options=options,
        seed=seed,
    )


MEDIUM = {
    "floats": Recipe(3000, FLOATS[:3], noise=0.03),
    "floats, 3 classes": Recipe(2500, FLOATS[:3], classes=3),
    "floats, 12 classes": Recipe(450, FLOATS[:2], classes=12),
    "floats, unknowns": Recipe(3000, FLOATS, unknown=0.1),
    "floats, unknowns, 12 classes": Recipe(300, FLOATS[:3], classes=12, unknown=0.1),
    "floats, whole weights": Recipe(900, FLOATS[:3], weights="whole"),
    "floats, heavy weights": Recipe(700, FLOATS[:3], weights="heavy"),
    "floats, fractional weights": Recipe(2500, FLOATS[:3], weights="fractional"),
    "floats, tiny weights": Recipe(900, FLOATS[:3], weights="tiny"),
    "ties": Recipe(2000, TIES, noise=0.03),
    "ties, 12 classes": Recipe(400, TIES, classes=12),
    "ties, unknowns, tenths": Recipe(600, TIES, classes=3, unknown=0.1, weights="tenths"),
    "nominal": Recipe(3000, NOMINAL, classes=3),
    "nominal, unknowns": Recipe(1000, NOMINAL, unknown=0.15),
    "400 values": Recipe(3000, ("nominal:400", "int:9", "nominal:2", "nominal:5"), classes=3),
    "400 values in few rows": Recipe(600, ("nominal:400", "float", "nominal:4"), unknown=0.03),
    "only many-valued": Recipe(300, ("nominal:100", "nominal:400")),
    "mixed, normalised weights": Recipe(700, MIXED, classes=3, weights="normalised"),
    "mixed, tiny weights": Recipe(500, MIXED, classes=3, unknown=0.05, weights="tiny"),
    "most common": Recipe(900, MIXED, unknown=0.25, options={"missing": "most_common"}),
    "midpoints": Recipe(700, MIXED, options={"threshold": "midpoint", "max_depth": 5}),
    "min_cases 40": Recipe(3000, MIXED, noise=0.3, options={"min_cases": 40}),
    "min_cases 30, unknowns": Recipe(1500, FLOATS, unknown=0.1, options={"min_cases": 30}),
    "deep": Recipe(2400, ("int:120", "nominal:2"), noise=0, stripes=80),
    "deep floats": Recipe(1200, ("float", "int:3"), classes=3, noise=0, stripes=40),
}
LARGE = {
    "large floats": Recipe(60_000, FLOATS * 2),
    "large floats, unknowns": Recipe(50_000, FLOATS, classes=3, unknown=0.05),
    "large ties, 12 classes": Recipe(70_000, (*TIES[1::2], "int:5000"), classes=12, noise=0.02),
    "large mixed, weights": Recipe(50_000, (*MIXED, "nominal:400"), weights="fractional"),
}
FOR_THREADS = {
    "floats": Recipe(60_000, FLOATS * 3),
    "floats, unknowns": Recipe(50_000, FLOATS * 3, classes=3, unknown=0.03),
    "ties, 12 classes": Recipe(50_000, TIES * 2, classes=12, noise=0.02),
    "nominal, unknowns": Recipe(50_000, (*NOMINAL * 2, "nominal:400"), unknown=0.02),
    "mixed, weights": Recipe(50_000, MIXED * 2, weights="fractional"),
    "most common": Recipe(50_000, MIXED * 2, unknown=0.1, options={"missing": "most_common"}),
    "wide": Recipe(1_500, MIXED * 70),
}
