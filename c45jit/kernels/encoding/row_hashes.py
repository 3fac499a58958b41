"""A hash of each encoded row, by which rows can be put in an order of their own."""

from c45jit.kernels.common.codes import CodeColumns, code_at, codes_of
from c45jit.kernels.common.dtypes import Longs
from c45jit.kernels.compiler import kernel

_ODD = 0x2545F4914F6CDD1D


@kernel
def mix_rows(columns: CodeColumns, hashes: Longs) -> None:
    """Mix each row's codes into its hash. A column with nothing to test is left out."""
    for i in range(len(columns)):
        if columns[i].n_values > 1:
            codes, shift, mask = codes_of(columns[i])
            for row in range(len(hashes)):
                mixed = hashes[row] * _ODD
                hashes[row] = (mixed ^ (mixed >> 29)) + code_at(codes, shift, mask, row)
