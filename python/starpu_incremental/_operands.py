"""The arrays of a loop, and how it uses each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from ._native import Array, count, ffi, lib, require_plain
from ._runtime import running

_OPERATIONS = {"sum": lib.INCR_SUM, "min": lib.INCR_MIN, "max": lib.INCR_MAX}
_REDUCED_TYPES = {"int32": lib.INCR_INT32, "int64": lib.INCR_INT64, "float32": lib.INCR_FLOAT,
                  "float64": lib.INCR_DOUBLE}


@dataclass(frozen=True, eq=False)
class Operand:
    """Made by read(), write(), update(), shared(), reduce() or offsets()."""

    array: Array
    kind: Literal["split", "cut", "whole", "offsets"]
    flags: int
    is_written: bool
    halo: int = 0


def _checked(array: Array, is_written: bool) -> Array:
    """The loop works on the caller's memory, so nothing here may make a copy."""
    if not isinstance(array, np.ndarray) or isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"a loop takes NumPy arrays, not {type(array).__name__}")
    require_plain(array.dtype, "the array")
    if not array.flags.c_contiguous or not array.flags.aligned:
        raise ValueError(f"the array, of shape {array.shape} and strides {array.strides}, is not "
                         "C-contiguous and aligned: numpy.require(array, requirements='CA') makes a copy that is")
    if is_written and not array.flags.writeable:
        raise ValueError("the array is read-only, but the loop would write it")
    return np.asarray(array).view()


def _split(array: Array, flags: int, keep: bool, cut: bool, halo: int = 0) -> Operand:
    is_written = bool(flags & lib.INCR_WRITE)
    array = _checked(array, is_written)
    if not array.ndim:
        raise ValueError("an array with no axis cannot be split: use shared() or arg")
    flags |= (lib.INCR_KEEP if keep else 0) | (lib.INCR_CUT if cut else 0)
    return Operand(array, "cut" if cut else "split", flags, is_written, count(halo, "halo"))


def read(array: Array, *, halo: int = 0, keep: bool = False, cut: bool = False) -> Operand:
    """Item i reads array[i], and `halo` items on either side. With `keep`, the array stays on the
    devices between runs. With `cut`, the last offsets() before it say which part an item has."""
    return _split(array, lib.INCR_READ, keep, cut, halo)


def write(array: Array, *, keep: bool = False, cut: bool = False) -> Operand:
    """Item i writes all of array[i], without reading it."""
    return _split(array, lib.INCR_WRITE, keep, cut)


def update(array: Array, *, keep: bool = False, cut: bool = False) -> Operand:
    """Item i reads and writes array[i]."""
    return _split(array, lib.INCR_READ | lib.INCR_WRITE, keep, cut)


def shared(array: Array, *, keep: bool = False) -> Operand:
    """Every item may read all of it."""
    return Operand(_checked(array, False), "whole", lib.INCR_SHARED | (lib.INCR_KEEP if keep else 0), False)


def reduce(array: Array, operation: Literal["sum", "min", "max"] = "sum") -> Operand:
    """Each piece updates a private copy, which is then combined into what the array holds."""
    array = _checked(array, True)
    if operation not in _OPERATIONS:
        raise ValueError(f"the operation must be one of {', '.join(_OPERATIONS)}, not {operation!r}")
    if array.dtype.name not in _REDUCED_TYPES:
        raise TypeError(f"a reduced array must be one of {', '.join(_REDUCED_TYPES)}, not {array.dtype}")
    return Operand(array, "whole", _OPERATIONS[operation] | _REDUCED_TYPES[array.dtype.name], True)


def offsets(array: Array) -> Operand:
    """One more ascending integer than there are items, such as a CSR matrix's indptr."""
    array = _checked(array, False)
    if array.dtype.kind not in "iu" or array.itemsize < 4:
        raise TypeError(f"offsets must be integers of 4 or 8 bytes, not {array.dtype}")
    if array.ndim != 1 or not array.size or array[0] < 0 or np.any(array[1:] < array[:-1]):
        raise ValueError("offsets must be one row of ascending integers, none of them negative")
    return Operand(array, "offsets", lib.INCR_OFFSETS, False)


def pinned(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """Like numpy.empty(), in memory that a device copies at full speed."""
    running()
    like = np.broadcast_to(np.empty((), dtype), shape)
    require_plain(like.dtype, "the array")
    memory = lib.incr_pinned_alloc(like.nbytes or 1)
    if memory == ffi.NULL:
        raise MemoryError(f"{like.nbytes} bytes")
    return np.ndarray(like.shape, like.dtype, ffi.buffer(ffi.gc(memory, lib.incr_pinned_free), like.nbytes))
