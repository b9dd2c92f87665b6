"""Heat spreads from the middle of an insulated plate. It also runs under mpirun."""

import numpy as np
from numpy.typing import NDArray

import starpu_incremental as incr

Cells = NDArray[np.float64]
KERNEL = """
__kernel void stencil(__global const real *old, __global real *new, struct incr_grid_box box, real rate)
{
    const long x = get_global_id(0), y = get_global_id(1), row = box.stride[1], i = box.start + x + y * row;
    if (x < box.count[0] && y < box.count[1])
        new[i] = old[i] + rate * (old[i - row] + old[i + row] + old[i - 1] + old[i + 1] - 4 * old[i]);
}"""


def diffuse(box: incr.Box, old: Cells, new: Cells) -> None:
    middle = old[1:-1, 1:-1]
    new[...] = middle + box.arg * (old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:] - 4 * middle)


plate = np.zeros((128, 256))
plate[60:70, 120:130] = 1
with incr.Runtime(report=True) as runtime:
    grid = incr.Grid(plate.shape, halo=1, reflecting=True, arg=0.2, cpu=diffuse, source=KERNEL)
    grid.fill(plate)
    grid.step(50)
    total, peak = grid.reduce("sum"), grid.reduce("max")
if runtime.rank == 0:
    print(f"heat {total:.3f}, peak {peak:.3f}, limited by {runtime.report['limited_by']}")
