"""asv: scoring a file into a file. `python -m benchmarks.scoring` prints the ratios at once."""

import contextlib
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import c45jit

from . import inputs, probes
from .reading import as_text

ROWS = 10_000_000
DISTINCT_ROWS = 1_000_000
TRAINING_ROWS = 100_000
N_PARTS = 100
TABLES = {"mixed": inputs.mixed, "floats": lambda rows: inputs.floats(rows, columns=10)}
FILES = [f"{table}.{suffix}" for table in TABLES for suffix in ("csv", "parquet")]

PEAK_OF_COMMAND = """
import atexit, re, runpy
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
runpy.run_module("c45jit", run_name="__main__")
"""


def write_files():
    """For each table a model, files of `ROWS` rows, and files of a third as many."""
    for stem, make in TABLES.items():
        table = make(DISTINCT_ROWS)
        frame = as_text(pl.from_pandas(table.frame.round(6).assign(label=table.y)))
        c45jit.train(c45jit.Dataset.from_frame(frame.head(TRAINING_ROWS))).save(f"{stem}.c45")
        rows = pl.concat([frame] * (ROWS // DISTINCT_ROWS))
        for name, part in ((stem, rows), (f"short-{stem}", rows.head(ROWS // 3))):
            part.write_csv(f"{name}.csv")
            part.write_parquet(f"{name}.parquet", row_group_size=2**20)  # as pandas writes it
        Path(stem).mkdir()
        for index, part in enumerate(rows.iter_slices(ROWS // N_PARTS)):
            part.write_parquet(f"{stem}/part-{index}.parquet")


def ratio(first, second, turns=5):
    """The time of one job over that of another: the best of each, taking turns."""
    times = [[timeit.timeit(job, number=1) for job in (first, second)] for _ in range(turns)]
    ours, theirs = map(min, zip(*times, strict=True))
    return ours / theirs


def peak_memory(model, data, output):
    """Of the whole command, in MB. Needs Linux."""
    arguments = ("predict", model, data, "-o", output)
    return int(probes.python("-c", PEAK_OF_COMMAND, *arguments, PYTHONPATH=probes.HOME)) / 1024


def polars_alone(model, name, output):
    """Read the tested columns, cast the nominal ones to Enum, and write one column."""
    tested = [model.schema.attributes[index] for index in sorted(set(model.tree.attribute) - {-1})]
    is_csv = name.endswith(".csv")
    read = pl.read_csv if is_csv else pl.read_parquet
    frame = read(name, columns=[each.name for each in tested]).cast(
        {each.name: pl.Enum(each.values) for each in tested if each.kind == "nominal"}
    )
    # The cheapest kind of column to write: as small a number as the labels are.
    column = frame.select(pl.first().to_physical().gt(0).cast(pl.Int64))
    (column.write_csv if is_csv else column.write_parquet)(output)


class Files:
    params = (FILES,)
    param_names = ("file",)
    timeout = 600
    number, repeat, rounds, warmup_time = 1, 3, 1, 0

    def setup_cache(self):
        write_files()

    def setup(self, name):
        stem, suffix = name.split(".")
        self.model_path, self.output = f"{stem}.c45", f"answers.{suffix}"
        self.model = c45jit.load(self.model_path)

    def time_predict_file(self, name, **options):
        c45jit.predict_file(self.model, name, self.output, **options)

    def track_against_polars(self, name):
        ours = partial(self.time_predict_file, name)
        return ratio(ours, partial(polars_alone, self.model, name, self.output))

    def track_against_no_drift_check(self, name):
        job = partial(self.time_predict_file, name)
        return ratio(job, partial(job, drift="ignore"))

    def track_peak_memory(self, name):
        return peak_memory(self.model_path, name, self.output)

    def track_peak_memory_on_a_third(self, name):
        return self.track_peak_memory(f"short-{name}")

    setup_cache.timeout = 600
    track_against_polars.unit = track_against_no_drift_check.unit = "ratio"
    track_peak_memory.unit = track_peak_memory_on_a_third.unit = "MB"


class Folders:
    """The rows of one Parquet file, in `N_PARTS` files."""

    params = (list(TABLES),)
    param_names = ("table",)
    timeout = 600
    setup_cache = Files.setup_cache

    def track_against_one_file(self, stem):
        job = partial(c45jit.predict_file, c45jit.load(f"{stem}.c45"), output="answers.parquet")
        return ratio(partial(job, stem), partial(job, f"{stem}.parquet"))

    def track_peak_memory(self, stem):
        return peak_memory(f"{stem}.c45", stem, "answers.parquet")

    track_against_one_file.unit, track_peak_memory.unit = "ratio", "MB"


def main():
    files, folders = Files(), Folders()
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_files()
        for name in FILES:
            files.setup(name)
            print(
                f"{name:15} {files.track_against_polars(name):.2f} x polars, "
                f"{files.track_against_no_drift_check(name):.2f} x no drift check, "
                f"peak {files.track_peak_memory(name):.0f} MB "
                f"({files.track_peak_memory_on_a_third(name):.0f} MB on a third of the rows)",
                flush=True,
            )
        for stem in TABLES:
            print(
                f"{stem + '/':15} {folders.track_against_one_file(stem):.2f} x one file, "
                f"peak {folders.track_peak_memory(stem):.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
