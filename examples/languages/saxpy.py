import numpy as np
from numpy.typing import NDArray

import starpu_incremental as incr

Floats = NDArray[np.float32]
KERNEL = """__kernel void saxpy(__global const float *x, __global float *y, float a)
            { y[get_global_id(0)] += a * x[get_global_id(0)]; }"""


def saxpy(piece: incr.Piece, x: Floats, y: Floats) -> None:
    y += piece.arg * x


x, y = np.full(100000, 1, np.float32), np.full(100000, 3, np.float32)
with incr.Runtime():
    incr.run_loop([incr.read(x), incr.update(y)], arg=2, cpu=saxpy, source=KERNEL)
print(f"{y[0]:.0f} {y[-1]:.0f}")
