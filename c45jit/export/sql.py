"""A tree as one query for SQLite and DuckDB.

The nodes are rows of tables, and a recursive query walks them, so the depth has no limit.
"""

from collections import Counter
from collections.abc import Sequence

from c45jit._util.words import shown
from c45jit.errors import ExportError
from c45jit.export.description import Description, Feature, LeafNode
from c45jit.export.sql_cells import CellReader, cell_of
from c45jit.export.sql_words import double, identifier, literal
from c45jit.kernels.common.dtypes import TOLERANCE

_LIST_ROWS = 20_000

# SQLite's limits: on a statement, on a UNION's terms, and on columns, less those the query adds.
MOST_BYTES = 1_000_000_000
MOST_ROWS = 500 * _LIST_ROWS
MOST_COLUMNS = 1990

_UNKNOWN = -1
_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103

_QUERY = """\
-- A decision tree, exported by c45jit for SQLite and DuckDB.
WITH RECURSIVE
c45_given AS {numbered},
{tables}
-- Each cell as a number or a code, and NULL if it is unknown.
c45_cases AS MATERIALIZED (
  SELECT {cells}
  FROM c45_given AS given
),
-- A FLOAT column is compared at its own precision.
c45_cuts AS MATERIALIZED (
  SELECT node, feature, otherwise, CASE
    WHEN {type} <> 'FLOAT' THEN threshold
    WHEN abs(threshold) < {overflow} THEN CAST(threshold AS FLOAT)
    ELSE threshold * 9e999 END AS threshold
  FROM c45_tests, (SELECT {types} FROM c45_given AS given LIMIT 1) AS types
),
-- A known value takes one branch. An unknown one has the code {unknown}, and may take several.
c45_walk(id, node, weight) AS (
  SELECT id, 0, 1e0 FROM c45_cases
  UNION ALL
  SELECT walk.id, coalesce(branch.child, cut.otherwise), walk.weight * coalesce(branch.share, 1e0)
  FROM c45_walk AS walk
  JOIN c45_cuts AS cut ON cut.node = walk.node
  JOIN c45_cases AS cells ON cells.id = walk.id
  LEFT JOIN c45_branches AS branch
    ON branch.node = walk.node AND branch.code = coalesce({code}, {unknown})
),
c45_scores AS (
  SELECT id, class, sum(weight * share) AS score,
    max(sum(weight * share)) OVER (PARTITION BY id) AS best
  FROM c45_walk AS walk CROSS JOIN c45_leaves AS leaf WHERE leaf.node = walk.node
  GROUP BY id, class
),
c45_answers AS (
  SELECT id, min(CASE WHEN score >= best - {tolerance!r} THEN class END) AS class,
    {sums}
  FROM c45_scores GROUP BY id
)
SELECT {outputs}
FROM c45_answers AS answer{keys}
ORDER BY answer.id
"""


def sql_query(description: Description, table: str, key: str | None) -> str:
    """The query on `table`. Its rows come in the order of the column `key`, or else as stored."""
    features, classes = description.features, description.classes_of_one_type
    names = [column.name for feature in features for column in feature.columns]
    _check_width(names, len(classes))
    number = "c45_row"
    while number in map(str.lower, names):
        number += "_"
    reader = CellReader()
    cells = [f"given.{number} AS id"]
    cells += [f"{reader.read(feature)} AS x{i}" for i, feature in enumerate(features)]
    numeric = {i: feature for i, feature in enumerate(features) if not feature.is_nominal}
    types = [f"typeof({cell_of(each.columns[0])}) AS type{i}" for i, each in numeric.items()]
    query = _QUERY.format(
        numbered=_numbered(table, key, number),
        tables="\n".join(_values(*each) for each in (*_node_tables(description), *reader.tables)),
        cells=",\n    ".join(cells),
        type=_choice("feature", {i: f"type{i}" for i in numeric}, "''"),
        types=", ".join(types) or "0 AS type",
        overflow=double(_FLOAT32_OVERFLOW),
        code=_choice("cut.feature", dict(enumerate(map(_code, features, range(len(features)))))),
        unknown=_UNKNOWN,
        tolerance=TOLERANCE,
        sums=",\n    ".join(
            f"sum(CASE class WHEN {i} THEN score ELSE 0e0 END) AS p{i}" for i in range(len(classes))
        ),
        outputs=",\n  ".join(_outputs(classes, key, number)),
        keys="" if key is None else f" JOIN c45_given AS given ON given.{number} = answer.id",
    )
    if (size := len(query.encode())) > MOST_BYTES:
        raise _too_large(f"{size:,} bytes", MOST_BYTES)
    return query


def _check_width(names: list[str], n_classes: int) -> None:
    if max(len(names), n_classes) > MOST_COLUMNS:
        raise ExportError(
            f"The tree tests {len(names):,} columns and has {n_classes:,} classes, but a query can "
            f"have only {MOST_COLUMNS:,} of either. Export to python, onnx or json."
        )
    if clashing := _clashing(names):
        raise ExportError(
            f"SQL cannot tell the columns {' and '.join(map(repr, clashing))} apart, since it "
            "ignores case. Rename one, and train again."
        )


def _clashing(names: list[str]) -> list[str]:
    """Both databases fold the case of ASCII letters alone, as `bytes.lower` does."""
    folded = [name.encode(errors="surrogatepass").lower() for name in names]
    counts = Counter(folded)
    return [name for name, each in zip(names, folded, strict=True) if counts[each] > 1]


def _numbered(table: str, key: str | None, number: str) -> str:
    # Taking every column keeps SQLite from reading the rows in the order of some index.
    order = added = ""
    if key is not None:
        order = f"ORDER BY given.{identifier(key)} NULLS LAST"
        added = f", given.{identifier(key)} AS {number}_key"
    source = ".".join(map(identifier, table.split(".")))
    return (
        f"MATERIALIZED (\n  SELECT row_number() OVER ({order}) AS {number}{added}, * "
        f"FROM {source} AS given\n)"
    )


def _node_tables(description: Description) -> list[tuple[str, list[str]]]:
    # A table of values needs a row, which also sets its types. No walk comes to node -1.
    tests, branches, leaves = ["-1,0,0e0,0"], ["-1,0,0,0e0"], []
    for index, node in enumerate(description.nodes):
        if isinstance(node, LeafNode):
            leaves += [f"{index},{label},{double(share)}" for label, share in node.probabilities]
            continue
        tests.append(f"{index},{node.feature},{double(node.threshold or 0.0)},{node.otherwise}")
        branches += [f"{index},{code},{child},1e0" for code, child in node.branches.items()]
        branches += [f"{index},{_UNKNOWN},{child},{double(part)}" for child, part in node.unknown]
    return [
        ("c45_tests(node, feature, threshold, otherwise)", tests),
        ("c45_branches(node, code, child, share)", branches),
        ("c45_leaves(node, class, share)", leaves),
    ]


def _values(heading: str, rows: list[str]) -> str:
    """SQLite misjudges the length of a long VALUES list, and then scans it for every look-up.

    Short lists under a LIMIT tell it the truth, so that it builds an index.
    """
    if len(rows) > MOST_ROWS:
        raise _too_large(f"a table of {len(rows):,} rows", MOST_ROWS)
    lists = ("),\n  (".join(rows[at : at + _LIST_ROWS]) for at in range(0, len(rows), _LIST_ROWS))
    union = " UNION ALL ".join(f"SELECT * FROM (VALUES\n  ({each})\n) AS list" for each in lists)
    return f"{heading} AS MATERIALIZED (SELECT * FROM ({union} LIMIT {len(rows)}) AS lists),"


def _too_large(size: str, most: int) -> ExportError:
    return ExportError(
        f"The query would have {size}, and SQLite takes {most:,}. Train a smaller tree, with a "
        "higher min_cases or a max_depth, or export to python or json."
    )


def _code(feature: Feature, index: int) -> str:
    cell = f"cells.x{index}"
    return cell if feature.is_nominal else f"CAST({cell} > cut.threshold AS INTEGER)"


def _choice(selector: str, results: dict[int, str], otherwise: str = "NULL") -> str:
    cases = "".join(f"\n      WHEN {i} THEN {result}" for i, result in results.items())
    return f"CASE {selector}{cases} ELSE {otherwise} END" if cases else otherwise


def _outputs(classes: Sequence[object], key: str | None, number: str) -> list[str]:
    names = [f"p_{shown(label)}" for label in classes]
    if _clashing(names):
        names = [f"p{i}_{shown(label)}" for i, label in enumerate(classes)]
    if key is not None and _clashing([key, "prediction", *names]):
        raise ExportError(
            f"The key {key!r} has the name of a column of the result. Choose another."
        )
    label = _choice("answer.class", dict(enumerate(map(literal, classes))))
    return [
        "answer.id AS row_number" if key is None else f"given.{number}_key AS {identifier(key)}",
        f"{label} AS prediction",
        *(f"answer.p{i} AS {identifier(name)}" for i, name in enumerate(names)),
    ]
