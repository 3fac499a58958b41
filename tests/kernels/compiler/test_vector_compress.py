"""The CPU decides which code runs, so each kind that this one can run is tried in a process."""

import os
import subprocess
import sys

import pytest
from llvmlite.binding import get_host_cpu_features

SCRIPT = """
import numpy as np
from c45jit.kernels.compiler import kernel
from c45jit.kernels.compiler.vector_compress import compress_longs
from c45jit.kernels.common.dtypes import Longs

@kernel
def compress(source: Longs, mask: int, target: Longs) -> int:
    return compress_longs(source, mask, target)

for mask in range(-256, 256):
    for gap in range(10):
        items = np.arange(18) * 0x123456789
        chosen = [items[gap + lane] for lane in range(8) if mask >> lane & 1]
        beyond = items[8:].tolist()
        assert compress(items[gap:], mask, items) == len(chosen)
        assert items[: len(chosen)].tolist() == chosen
        assert items[8:].tolist() == beyond
"""


OLDER_LLVM = """
from c45jit.kernels.compiler import vector_compress as module
assert module._llvm_has(module._PERMUTE)
for name in ("_COMPRESS", "_PERMUTE"):
    module._DECLARATIONS[f"absent{name}"] = module._DECLARATIONS[getattr(module, name)]
    setattr(module, name, f"absent{name}")
"""


@pytest.mark.parametrize(
    ("feature", "prelude"),
    [("", ""), ("avx2", ""), ("avx512f", ""), ("avx2", OLDER_LLVM), ("avx512f", OLDER_LLVM)],
    ids=["scalar", "avx2", "avx512", "avx2 without intrinsics", "avx512 without intrinsics"],
)
def test_the_chosen_items_move_to_the_front(feature, prelude):
    if feature and not get_host_cpu_features().get(feature):
        pytest.skip(f"this CPU lacks {feature}")
    cpu = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": feature and f"+{feature}"}
    done = subprocess.run(
        [sys.executable, "-c", prelude + SCRIPT],
        env=os.environ | cpu,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
