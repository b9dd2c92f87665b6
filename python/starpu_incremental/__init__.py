"""Self-sizing loops and halo grids on NumPy arrays, on every core and OpenCL device.

    with Runtime():
        run_loop([read(x), update(y)], arg=2.0, cpu=function, source=kernel)

A wrong argument raises TypeError or ValueError. If the C library refuses a call, it names the cause
on stderr, and the call raises ValueError, MemoryError or OSError."""

from ._grid import Box, Field, Grid
from ._loop import Loop, Piece, run_loop, swap
from ._operands import Operand, offsets, pinned, read, reduce, shared, update, write
from ._runtime import Runtime

__all__ = ["Box", "Field", "Grid", "Loop", "Operand", "Piece", "Runtime", "offsets", "pinned",
           "read", "reduce", "run_loop", "shared", "swap", "update", "write"]
