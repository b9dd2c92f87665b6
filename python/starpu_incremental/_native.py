"""The C libraries, and the passing of values and functions to them."""

from __future__ import annotations

import ctypes
import errno
import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _declarations  # type: ignore[attr-defined]  # the build makes it

Array = NDArray[Any]
ffi: Any = _declarations.ffi
# MPI calls into the libraries when it is finalised, which mpi4py does after Python has freed `lib`.
lib: Any = ffi.dlopen(str(Path(_declarations.__file__).resolve().parent / _declarations.library),
                      os.RTLD_NOW | os.RTLD_NODELETE)


def check(status: int, what: str, path: str | None = None) -> None:
    """Raises what a negative errno value stands for."""
    if status == -errno.EINVAL:
        raise ValueError(f"{what}: refused, for the reason on stderr")
    if status == -errno.ENOMEM:
        raise MemoryError(what)
    if status < 0:
        reason = "no worker can run it" if status == -errno.ENODEV else os.strerror(-status)
        raise OSError(-status, f"{what}: {reason}", *([] if path is None else [path]))


def count(value: int, what: str, least: int = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be an integer, not {value!r}") from None
    if number < least:
        raise ValueError(f"{what} must be at least {least}, not {number}")
    return number


def text(value: str | None, what: str, keep: list[Any]) -> Any:
    """A C string that lasts as long as `keep`."""
    if value is None:
        return ffi.NULL
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a str, not {type(value).__name__}")
    if "\0" in value:
        raise ValueError(f"{what} holds a zero byte")
    keep.append(ffi.new("char[]", os.fsencode(value)))
    return keep[-1]


def address_of(array: Array) -> Any:
    return ffi.cast("void *", array.ctypes.data)


def view(pointer: Any, dtype: np.dtype[Any], shape: tuple[int, ...], *, writable: bool,
         strides: tuple[int, ...] | None = None) -> Array:
    """An array over C's memory. Strides count items."""
    if 0 in shape:
        return np.empty(shape, dtype)
    items = int(np.prod(shape)) if strides is None else 1 + int(np.dot(np.subtract(shape, 1), strides))
    array: Array = np.ndarray(shape, dtype, ffi.buffer(pointer, items * dtype.itemsize),
                              strides=strides and tuple(step * dtype.itemsize for step in strides))
    array.flags.writeable = writable
    return array


def require_plain(dtype: np.dtype[Any], what: str) -> None:
    if dtype.hasobject or not dtype.isnative or not dtype.itemsize:
        raise TypeError(f"{what} has the type {dtype}, which is not plain data in this machine's byte order")


def argument(value: Any, dtype: np.dtype[Any] | None, shape: tuple[int, ...] | None = None) -> Array:
    """A copy of `arg`. Python's own numbers take the type `dtype`; NumPy's must have it."""
    array = np.array(value, order="C")
    require_plain(array.dtype, "arg")
    if array.dtype.kind in "SU" or not array.size:
        raise TypeError(f"arg must be numbers or a NumPy record, not {value!r}")
    if dtype is not None and array.dtype != dtype:
        narrows = array.dtype.kind in "fc" and not np.can_cast(array.dtype, dtype, "same_kind")
        if isinstance(value, (np.ndarray, np.generic)) or narrows:
            raise TypeError(f"arg has the type {array.dtype}, where {dtype} is needed")
        if dtype.kind in "iu" and not np.array_equal(array.astype(dtype), array):
            raise ValueError(f"arg is {value!r}, which does not fit {dtype}")
        array = array.astype(dtype)
    if shape is not None and array.shape != shape:
        raise ValueError(f"arg has the shape {array.shape}, where {shape} is needed")
    return array


def compiled_address(function: Any) -> int | None:
    """Of an address, a ctypes or cffi function, or Numba's cfunc. None for a Python function."""
    if isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        function = ctypes.cast(function, ctypes.c_void_p).value or 0
    elif isinstance(function, ffi.CData):
        function = int(ffi.cast("uintptr_t", function))
    address = getattr(function, "address", function)
    if isinstance(address, int) and not isinstance(address, bool):
        return count(address, "the address of cpu", 1)
    if not callable(function):
        raise TypeError(f"cpu must be a function or a compiled one's address, not {function!r}")
    return None


class Callbacks:
    """Python functions for C to call, on any thread. An exception waits here for `reraise`."""

    def __init__(self) -> None:
        self.errors: list[BaseException] = []
        self.was_raised = False
        self._alive: list[Any] = []

    def wrap(self, signature: Any, function: Callable[..., None],
             on_error: Callable[..., None] | None = None) -> Any:
        """After one exception, only `on_error` is called."""
        def guarded(*arguments: Any) -> None:
            try:
                if not self.errors:
                    return function(*arguments)
            except BaseException as error:
                self.errors.append(error)
            if on_error:
                on_error(*arguments)

        self._alive.append(ffi.callback(signature, guarded))
        return self._alive[-1]

    def reraise(self) -> None:
        if self.errors:
            self.was_raised = True
            raise self.errors[0]

    def forget(self) -> None:
        self.errors.clear()
        self.was_raised = False
