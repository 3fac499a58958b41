"""asv: scoring a file into a file. `python -m benchmarks.scoring` prints the ratios at once."""

import contextlib
import timeit
from tempfile import TemporaryDirectory

import polars as pl

import c45jit

from . import inputs, probes
from .reading import as_text

ROWS = 10_000_000
DISTINCT_ROWS = 1_000_000
TRAINING_ROWS = 100_000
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

    def time_predict_file(self, name):
        c45jit.predict_file(self.model, name, self.output)

    def track_against_polars(self, name):
        """Our time over that of `polars_alone`: the best of three each, taking turns."""
        jobs = [
            lambda: self.time_predict_file(name),
            lambda: polars_alone(self.model, name, self.output),
        ]
        times = [[timeit.timeit(job, number=1) for job in jobs] for _ in range(3)]
        ours, theirs = map(min, zip(*times, strict=True))
        return ours / theirs

    def track_peak_memory(self, name, prefix=""):
        """Of the whole command. Needs Linux."""
        arguments = ("predict", self.model_path, prefix + name, "-o", self.output)
        return int(probes.python("-c", PEAK_OF_COMMAND, *arguments, PYTHONPATH=probes.HOME)) / 1024

    def track_peak_memory_on_a_third(self, name):
        return self.track_peak_memory(name, "short-")

    setup_cache.timeout = 600
    track_against_polars.unit = "ratio"
    track_peak_memory.unit = track_peak_memory_on_a_third.unit = "MB"


def main():
    files = Files()
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_files()
        for name in FILES:
            files.setup(name)
            print(
                f"{name:15} {files.track_against_polars(name):.2f} x polars, "
                f"peak {files.track_peak_memory(name):.0f} MB "
                f"({files.track_peak_memory_on_a_third(name):.0f} MB on a third of the rows)",
                flush=True,
            )


if __name__ == "__main__":
    main()
