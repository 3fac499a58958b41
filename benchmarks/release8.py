"""asv: soft thresholds, intervals, windowing, and the classic command with its tree files."""

import tempfile
from pathlib import Path

import c45jit

from . import inputs, probes


class BySize:
    params = ([150, 50_000],)
    param_names = ("rows",)
    timeout = 300


class SoftThresholds(BySize):
    def setup(self, rows):
        table = inputs.floats(rows, 12)
        self.data = c45jit.Dataset.from_arrays(table.X, table.y)
        self.time_fit(rows)

    def time_fit(self, rows):
        c45jit.train(self.data, soft_thresholds=True, n_jobs=1)


class Asking(BySize):
    params = (*BySize.params, [False, True])
    param_names = ("rows", "soft")

    def setup(self, rows, soft):
        table = inputs.floats(rows, 12)
        self.model, self.X = table.fit(soft_thresholds=soft), table.X
        self.line = ",".join(map(str, table.X[0]))
        self.model.predict_intervals(self.X)
        self.model.ask(self.line)

    def time_predict_intervals(self, rows, soft):
        self.model.predict_intervals(self.X)

    def time_ask(self, rows, soft):
        self.model.ask(self.line)

    def time_ask_knowing_nothing(self, rows, soft):
        self.model.ask({})


class Windowing(BySize):
    params = (*BySize.params, ["growing", "fixed"])
    param_names = ("rows", "windowing")

    def setup(self, rows, windowing):
        self.train, self.test = inputs.mixed(rows).split()
        self.train.take(range(100)).fit(windowing=windowing, trials=1)

    def time_three_trials(self, rows, windowing):
        self.train.fit(windowing=windowing, trials=3)

    def track_test_error(self, rows, windowing):
        model = self.train.fit(windowing=windowing, trials=3)
        return self.test.error_percent(model.predict(self.test.X))

    track_test_error.unit = "percent"


class Classic(BySize):
    def setup(self, rows):
        self.folder = tempfile.TemporaryDirectory()
        self.stem, table = Path(self.folder.name, "project"), inputs.mixed(rows)
        lines = ["0, 1."]
        for name, column in table.X.items():
            is_nominal = column.dtype == "category"
            lines.append(
                f"{name}: {', '.join(column.cat.categories) if is_nominal else 'continuous'}."
            )
        self.stem.with_suffix(".names").write_text("\n".join(lines))
        table.X.assign(y=table.y).to_csv(self.stem.with_suffix(".data"), index=False, header=False)
        self.time_run(rows)

    def teardown(self, rows):
        self.folder.cleanup()

    def time_run(self, rows):
        probes.command("classic", "-f", self.stem, NUMBA_NUM_THREADS="1", PYTHONPATH=probes.HOME)

    def time_load(self, rows):
        c45jit.load(self.stem.with_suffix(".tree"))
