"""Self-sizing loops."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._kernel import parameter_type, require_type
from ._native import Array, Callbacks, address_of, argument, check, compiled_address, count, ffi, lib, text, view
from ._operands import Operand
from ._runtime import Resource, running


@dataclass(frozen=True)
class Piece:
    """The items that one call of a loop's CPU function computes."""

    first: int
    count: int
    arg: Any


def _count_items(operands: Sequence[Operand], items: int | None) -> int:
    bounds = None
    for index, operand in enumerate(operands):
        if not isinstance(operand, Operand):
            raise TypeError(f"arrays[{index}] must say how it is used, as in read(array) or update(array)")
        bounds = operand.array if operand.kind == "offsets" else bounds
        if operand.kind == "cut":
            if bounds is None:
                raise ValueError(f"arrays[{index}] is cut, but no offsets() come before it")
            if len(operand.array) != bounds[-1] - bounds[0]:
                raise ValueError(f"arrays[{index}] has {len(operand.array)} elements, but its "
                                 f"offsets span {bounds[-1] - bounds[0]}")
        elif operand.kind != "whole":
            own = len(operand.array) - (operand.kind == "offsets")
            items = own if items is None else items
            if own != items:
                raise ValueError(f"arrays[{index}] has {own} items, where the loop has {items}")
    if items is None:
        raise ValueError("a loop with no split array needs items")
    return items


class Loop(Resource):
    """A loop to run many times. It remembers speeds, and leaves kept arrays on the devices.

    The items are the first axis of the split arrays. `cpu(piece, *parts)` gets the piece's part of
    each array, which lasts only for the call. It may also be a compiled function that takes a
    `struct incr_piece`. The other arguments are those of `struct incr_loop_spec`."""

    def __init__(self, arrays: Sequence[Operand], *, cpu: Callable[..., None] | int | None = None,
                 source: str | None = None, arg: Any = None, name: str | None = None,
                 items: int | None = None, columns: int = 0, align: int = 0,
                 build_options: str | None = None) -> None:
        self._runtime, self._operands, self._callbacks = running(), list(arrays), Callbacks()
        self._items = _count_items(self._operands, None if items is None else count(items, "items"))
        if len(self._operands) > lib.INCR_LOOP_MAX_ARRAYS:
            raise ValueError(f"a loop has at most {lib.INCR_LOOP_MAX_ARRAYS} arrays")
        self._alive: list[Any] = [cpu]
        self._is_running = False
        spec = ffi.new("struct incr_loop_spec *", {
            "name": text(name, "name", self._alive), "items": self._items,
            "columns": count(columns, "columns"), "align": count(align, "align"),
            "source": text(source, "source", self._alive),
            "build_options": text(build_options, "build_options", self._alive)})
        self._name = name or "loop"
        for index, operand in enumerate(self._operands):
            self._describe(spec, index, operand, parameter_type(source, self._name, index))
        self._arg = None
        if arg is not None:
            self._arg = argument(arg, parameter_type(source, self._name, len(self._operands)))
            spec.arg, spec.arg_size = address_of(self._arg), self._arg.nbytes
        if cpu is not None:
            spec.cpu = self._as_c_function(cpu, ffi.typeof(spec.cpu))
        made = ffi.new("struct incr_loop **")
        check(lib.incr_loop_create_sized(spec, ffi.sizeof(spec[0]), made), self._name)
        self._loop = made[0]
        self._runtime.resources.append(self)

    @staticmethod
    def _describe(spec: Any, index: int, operand: Operand, declared: np.dtype[Any] | None) -> None:
        array = operand.array
        require_type(declared, array.dtype, f"arrays[{index}]")
        elements = array.size if operand.kind == "whole" else math.prod(array.shape[1:])
        if operand.kind == "split" and array.ndim > 1 and spec.columns > elements:
            raise ValueError(f"a row of arrays[{index}] has {elements} elements, but columns is {spec.columns}")
        spec.arrays[index] = {"data": address_of(array), "bytes": elements * array.itemsize, "flags": operand.flags}
        spec.halos[index] = operand.halo
        spec.needs_fp64 |= declared is not None and declared == np.float64

    def _as_c_function(self, cpu: Any, signature: Any) -> Any:
        def fail(piece: Any) -> None:
            lib.incr_piece_fail(piece, ffi.NULL)

        def compute(piece: Any) -> None:
            arg = None if self._arg is None else self._arg.copy()[()]
            cpu(Piece(piece.first, piece.count, arg), *self._parts(piece))

        address = compiled_address(cpu)
        if address:
            return ffi.cast(signature, address)
        return self._callbacks.wrap(signature, compute, fail)

    def _parts(self, piece: Any) -> Iterator[Array]:
        cut = 0
        for pointer, operand in zip(piece.arrays, self._operands):
            array, halo = operand.array, operand.halo
            rows = {"split": piece.count + 2 * halo, "offsets": piece.count + 1, "cut": cut}.get(operand.kind)
            shape = array.shape if rows is None else (rows, *array.shape[1:])
            part = view(pointer, array.dtype, shape, writable=operand.is_written)
            cut = int(part[-1] - part[0]) if operand.kind == "offsets" else cut
            if halo and not halo <= piece.first <= self._items - piece.count - halo:
                # Beyond the array's ends there is no memory to read.
                inside = slice(max(halo - piece.first, 0), self._items - piece.first + halo)
                part, unsafe = np.zeros_like(part), part
                part[inside] = unsafe[inside]
            yield part

    def _handle(self) -> Any:
        if self._loop is None:
            raise ValueError(f"{self._name} is closed")
        if self._is_running:
            raise RuntimeError(f"{self._name} is running")
        return self._loop

    def run(self, arg: Any = None) -> None:
        """Returns when the results are in the arrays that are not kept. `arg` replaces the last one.
        An exception in `cpu` ends the run and is raised here; the results are then undefined."""
        handle = self._handle()
        if arg is not None:
            if self._arg is None:
                raise ValueError(f"{self._name} was made without an arg")
            self._arg[...] = argument(arg, self._arg.dtype, self._arg.shape)
        self._callbacks.forget()
        self._is_running = True
        try:
            status = lib.incr_loop_run(handle)
        finally:
            self._is_running = False
        self._callbacks.reraise()
        check(status, self._name)

    def fetch(self, array: Array, *, write: bool = False) -> Array:
        """Brings a kept array home and returns it. With `write`, the program may change it."""
        access = lib.INCR_READ | (lib.INCR_WRITE if write else 0)
        check(lib.incr_loop_fetch(self._handle(), address_of(array), access), f"{self._name}: fetch")
        return array

    @property
    def stats(self) -> dict[str, float]:
        """The totals of `struct incr_loop_stats`."""
        stats = lib.incr_loop_get_stats(self._handle())
        return {name: getattr(stats, name) for name in dir(stats)}

    def close(self) -> None:
        """Brings every array home."""
        if self._loop is not None:
            lib.incr_loop_destroy(self._handle())
            self._loop = None
            self._runtime.resources.remove(self)


def run_loop(arrays: Sequence[Operand], **options: Any) -> None:
    """Runs a Loop once."""
    with Loop(arrays, **options) as loop:
        loop.run()


def swap(a: Array, b: Array) -> None:
    """Between runs: every loop that had `a` has `b` in its place, and the other way round."""
    if a.dtype != b.dtype or a.shape != b.shape or a.flags.writeable != b.flags.writeable:
        raise ValueError("swapped arrays must have one type and shape, and both be writable or neither")
    loops = [loop for loop in running().resources if isinstance(loop, Loop)]
    check(lib.incr_swap_arrays(address_of(a), address_of(b)), "swap")
    for loop in loops:
        held = [*(operand.array for operand in loop._operands), *loop._alive]
        addresses = {item.ctypes.data for item in held if isinstance(item, np.ndarray)}
        if (a.ctypes.data in addresses) != (b.ctypes.data in addresses):
            loop._alive += [a, b]
