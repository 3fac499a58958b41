"""asv: writing each export of a small and a large tree, and running it."""

import sqlite3

from . import inputs

ROWS = [2_000, 200_000]


class Writing:
    params = (ROWS, ["sql", "python", "onnx", "json"])
    param_names = ("rows", "kind")
    timeout = 300

    def setup(self, rows, kind):
        self.model = inputs.mixed(rows).fit(pruning="none")
        self.model.export(kind)

    def time_export(self, rows, kind):
        self.model.export(kind)

    def track_bytes_per_node(self, rows, kind):
        return len(self.model.export(kind)) / len(self.model.tree)

    track_bytes_per_node.unit = "bytes"


class Running:
    """20,000 rows, with 5% of their nominal cells unknown."""

    params = (ROWS, ["sqlite", "duckdb", "python", "onnx"])
    param_names = ("rows", "target")
    timeout = 300

    def setup(self, rows, target):
        table = inputs.mixed(rows + 20_000, unknown=0.05)
        model, frame = table.take(range(rows)).fit(), table.X[rows:]
        self.run = getattr(self, f"_in_{target}")(model, frame)

    def time_run(self, rows, target):
        self.run()

    def _in_sqlite(self, model, frame):
        database, query = sqlite3.connect(":memory:"), model.export("sql")
        frame.to_sql("cases", database, index=False)
        return lambda: database.execute(query).fetchall()

    def _in_duckdb(self, model, frame):
        import duckdb

        database, query = duckdb.connect(), model.export("sql")
        database.from_df(frame).create("cases")
        return lambda: database.execute(query).fetchall()

    def _in_python(self, model, frame):
        exec(model.export("python"), module := {})
        records = frame.to_dict("records")
        return lambda: list(map(module["predict"], records))

    def _in_onnx(self, model, frame):
        import onnxruntime

        session = onnxruntime.InferenceSession(model.export("onnx"))
        feed = {
            name: column.to_numpy(object, na_value="?")
            if column.dtype == "category"
            else column.to_numpy(float)
            for name, column in frame[[each.name for each in session.get_inputs()]].items()
        }
        return lambda: session.run(None, feed)
