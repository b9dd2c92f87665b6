import ctypes as c
import sys
from array import array
from collections.abc import Callable
from traceback import format_exc

INCR_READ, INCR_WRITE = 1, 2


class Array(c.Structure):
    _fields_ = [("data", c.c_void_p), ("bytes", c.c_size_t), ("flags", c.c_uint)]


class Piece(c.Structure):
    _fields_ = [("first", c.c_size_t), ("count", c.c_size_t), ("columns", c.c_size_t),
                ("arg", c.c_void_p), ("arrays", c.c_void_p * 8)]


CpuFunction = c.CFUNCTYPE(None, c.POINTER(Piece))


class Spec(c.Structure):  # as far as `source`
    _fields_ = [("name", c.c_char_p), ("items", c.c_size_t), ("columns", c.c_size_t),
                ("align", c.c_size_t), ("arrays", Array * 8), ("arg", c.c_void_p),
                ("arg_size", c.c_size_t), ("cpu", CpuFunction), ("source", c.c_char_p)]


kit = c.CDLL("libstarpu-incremental-kit.so.1")


def cpu_function(body: Callable[[Piece], None]) -> object:
    """ctypes would print an exception and carry on. This makes it fail the loop."""
    def call(piece: "c._Pointer[Piece]") -> None:
        try:
            body(piece[0])
        except BaseException:
            kit.incr_piece_fail(piece, format_exc().encode(errors="replace"))
    return CpuFunction(call)


a = c.c_float(2)
x, y = array("f", [1] * 100000), array("f", [3] * 100000)


@cpu_function
def saxpy(piece: Piece) -> None:
    for i in range(piece.first, piece.first + piece.count):
        y[i] += a.value * x[i]


spec = Spec(items=len(x), arg=c.addressof(a), arg_size=c.sizeof(a), cpu=saxpy)
spec.arrays[0] = Array(x.buffer_info()[0], x.itemsize, INCR_READ)
spec.arrays[1] = Array(y.buffer_info()[0], y.itemsize, INCR_READ | INCR_WRITE)
spec.source = b"""__kernel void saxpy(__global const float *x, __global float *y, float a)
                  { y[get_global_id(0)] += a * x[get_global_id(0)]; }"""

if kit.starpu_init(None):
    sys.exit(1)
status = kit.incr_for_sized(c.byref(spec), c.c_size_t(c.sizeof(spec)))
kit.starpu_shutdown()
if status:
    sys.exit(1)
print(f"{y[0]:.0f} {y[-1]:.0f}")
