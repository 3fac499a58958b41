"""asv: files and data frames into a Dataset. `python -m benchmarks.reading` prints the ratios."""

import contextlib
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import c45jit

from . import inputs

ROWS = 1_000_000
CLEAN = ["floats.csv", "floats.data", "mixed.csv", "mixed.data"]
FRAMES = {
    "pandas": lambda frame: frame,
    "pandas strings": lambda frame: frame.astype(
        dict.fromkeys(frame.select_dtypes("category"), "str")
    ),
    "polars": pl.from_pandas,
    "polars strings": lambda frame: as_text(pl.from_pandas(frame)),
}


def as_text(frame):
    return frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))


def write_files(stem, table):
    frame = as_text(pl.from_pandas(table.frame.round(6).assign(label=table.y)))
    frame.write_csv(f"{stem}.csv")
    frame.write_csv(f"{stem}-european.csv", separator=";", decimal_comma=True)
    frame.write_csv(f"{stem}.data", include_header=False)
    frame.write_parquet(f"{stem}.parquet")
    lines = ["0, 1"]
    for column in frame.drop("label"):
        kind = "continuous" if column.dtype.is_numeric() else ", ".join(column.unique().sort())
        lines.append(f"{column.name}: {kind}")
    Path(f"{stem}.names").write_text(".\n".join(lines))


class Files:
    params = ([*CLEAN, "floats-european.csv", "mixed.parquet"],)
    param_names = ("file",)
    timeout = 300

    def setup_cache(self):
        write_files("floats", inputs.floats(ROWS, columns=10))
        write_files("mixed", inputs.mixed(ROWS))
        return {name: c45jit.read(name).schema for name in self.params[0]}

    def time_read(self, schemas, name):
        c45jit.read(name)

    def time_read_batches(self, schemas, name):
        for _ in c45jit.read_batches(name, schemas[name], needed=[0, 5]):
            pass

    def peakmem_read(self, schemas, name):
        c45jit.read(name)

    def track_read_against_polars(self, schemas, name):
        """Our time over that of polars.read_csv: the best of five each, taking turns."""
        readers = [lambda: c45jit.read(name), lambda: pl.read_csv(name, has_header="csv" in name)]
        times = [[timeit.timeit(read, number=1) for read in readers] for _ in range(5)]
        ours, theirs = map(min, zip(*times, strict=True))
        return ours / theirs

    setup_cache.timeout = 300
    track_read_against_polars.params = (CLEAN,)
    track_read_against_polars.unit = "ratio"


class Frames:
    params = (list(FRAMES),)
    param_names = ("frame",)

    def setup(self, kind):
        table = inputs.mixed(100_000, unknown=0.01)
        self.X, self.y = FRAMES[kind](table.X), table.y

    def time_from_arrays(self, kind):
        c45jit.Dataset.from_arrays(self.X, self.y)


def main():
    files = Files()
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        schemas = files.setup_cache()
        for name in CLEAN:
            print(f"{name:12} {files.track_read_against_polars(schemas, name):.2f} x polars")


if __name__ == "__main__":
    main()
