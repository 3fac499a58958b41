import numpy as np
import pytest

from c45jit.io.text import batches, lines


@pytest.fixture(params=["small", "bulk"])
def either_splitter(request, monkeypatch):
    """Run a test as it is, and again as if its files were large."""
    if request.param == "bulk":
        monkeypatch.setattr(batches, "SMALL_BYTES", 0)


@pytest.fixture
def short_blocks(monkeypatch):
    """Make a file of some kilobytes count as large, and span several blocks."""
    monkeypatch.setattr(batches, "SMALL_BYTES", 0)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 4096)


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def cells():
    """A Dataset as a dict of lists, with None for unknown and the labels last."""

    def spell(data):
        table = {}
        for attribute, column in zip(data.schema.attributes, data.columns, strict=True):
            if attribute.kind == "nominal":
                table[attribute.name] = [attribute.values[c] if c >= 0 else None for c in column]
            elif attribute.kind == "continuous":
                table[attribute.name] = [None if np.isnan(x) else x for x in column.tolist()]
        if data.labels is not None:
            table[data.schema.target] = [data.schema.classes[label] for label in data.labels]
        return table

    return spell
