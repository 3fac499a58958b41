"""Running each export as its users would, on a table given as lists of cells by column name."""

import datetime as dt
import json
import math
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import onnx
import onnxruntime
import pyarrow as pa

from c45jit.data.columns import from_objects

onnxruntime.disable_telemetry_events()


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def rows_of(table):
    return [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]


def cells_of(data, blank=0.0):
    """A Dataset's cells, with that share of them made unknown."""
    rng, table = np.random.default_rng(7), {}
    for attribute, column in zip(data.schema.attributes, data.columns, strict=True):
        if attribute.kind == "ignore":
            continue
        is_nominal = attribute.kind == "nominal"
        unknown = (column < 0 if is_nominal else np.isnan(column)) | (rng.random(len(data)) < blank)
        cells = np.array([*attribute.values, None], object)[column] if is_nominal else column
        table[attribute.name] = np.where(unknown, None, cells.astype(object)).tolist()
    return table


def in_sqlite(table):
    def stored(cell):
        return cell.isoformat() if isinstance(cell, dt.date) else cell

    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE cases ({', '.join(map(quoted, table))})")
    rows = zip(*(map(stored, cells) for cells in table.values()), strict=True)
    database.executemany(f"INSERT INTO cases VALUES ({', '.join('?' * len(table))})", rows)
    return database


def in_duckdb(table):
    database = duckdb.connect(config={"threads": 2, "autoinstall_known_extensions": False})
    database.from_arrow(pa.table(table)).create("cases")
    return database


def run_query(database, query):
    with closing(database):
        rows = database.execute(query).fetchall()
    assert [row[0] for row in rows] == list(range(1, len(rows) + 1))
    return [row[1] for row in rows], [row[2:] for row in rows]


def run_sqlite(model, table):
    return run_query(in_sqlite(table), model.export("sql"))


def run_duckdb(model, table):
    return run_query(in_duckdb(table), model.export("sql"))


def python_module(model):
    exec(compile(model.export("python").encode(), "tree.py", "exec"), module := {})
    return module


def run_python(model, table):
    module, rows = python_module(model), rows_of(table)
    return list(map(module["predict"], rows)), list(map(module["predict_proba"], rows))


def as_numbers(cells):
    """Dates become days, and time stamps microseconds, since 1970."""
    if any(isinstance(cell, dt.date) for cell in cells):
        return from_objects(cells).filled().astype(float)
    return np.array(cells, float)


def onnx_session(model):
    onnx.checker.check_model(exported := model.export("onnx"), full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(exported, options, providers=["CPUExecutionProvider"])


def onnx_feed(session, table):
    unknown, feed = session.get_modelmeta().custom_metadata_map["unknown"], {}
    for wanted, cells in zip(session.get_inputs(), table.values(), strict=True):
        if wanted.type == "tensor(string)":
            feed[wanted.name] = np.array([unknown if c is None else str(c) for c in cells], object)
        else:
            feed[wanted.name] = as_numbers(cells).astype("f4" if "float" in wanted.type else "f8")
    return feed


def run_onnx(model, table):
    session = onnx_session(model)
    labels, probabilities = session.run(None, onnx_feed(session, table))
    return labels.tolist(), probabilities


def run_json(model, table):
    """Follows the account in docs/exports.md."""

    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    def read(feature):
        if feature["type"] == "merged":
            codes = {tuple(parts): code for code, parts in enumerate(feature["combinations"])}
            return [codes.get(parts) for parts in zip(*map(read, feature["columns"]), strict=True)]
        if feature["type"] == "nominal":
            codes = {value: code for code, value in enumerate(feature["values"])}
            return [codes.get(cell) for cell in table[feature["name"]]]
        return [None if math.isnan(x) else x for x in as_numbers(table[feature["name"]]).tolist()]

    document = json.loads(model.export("json").encode(), parse_constant=refuse)
    features, classes = list(map(read, document["features"])), document["classes"]
    sums = np.zeros((len(next(iter(table.values()))), len(classes)))
    parts = [(row, 0, 1.0) for row in range(len(sums))]
    while parts:
        row, index, weight = parts.pop()
        node = document["nodes"][index]
        if "probabilities" in node:
            for label, probability in node["probabilities"]:
                sums[row, label] += weight * probability
        elif (value := features[node["feature"]][row]) is None:
            parts += [(row, child, weight * share) for child, share in node["unknown"]]
        elif "threshold" in node:
            side = "at_most" if value <= float(node["threshold"]) else "above"
            parts.append((row, node[side], weight))
        else:
            parts.append((row, node["branches"].get(str(value), node["otherwise"]), weight))
    is_best = sums >= sums.max(axis=1, keepdims=True) - document["tolerance"]
    return [classes[label] for label in is_best.argmax(axis=1)], sums


RUNNERS = {
    "sqlite": run_sqlite,
    "duckdb": run_duckdb,
    "python": run_python,
    "onnx": run_onnx,
    "json": run_json,
}


def assert_exact(model, table, targets=RUNNERS):
    """Each of the targets gives what `predict` and `predict_proba` give."""
    frame = pa.table(table)
    labels, probabilities = model.predict(frame).tolist(), model.predict_proba(frame)
    for target in targets:
        found_labels, found = RUNNERS[target](model, table)
        np.testing.assert_allclose(found, probabilities, rtol=0, atol=1e-12, err_msg=target)
        assert found_labels == labels, target
