"""Halo grids. Axes are in NumPy's order, so the last is C's x."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Union, cast

import numpy as np
from numpy.typing import DTypeLike

from ._kernel import parameter_type
from ._native import Array, Callbacks, address_of, argument, check, compiled_address, count, ffi, lib, text, view
from ._runtime import Resource, communicator_handle, running

Path = Union[str, "os.PathLike[str]"]
_REDUCTIONS = {"sum": lib.INCR_GRID_SUM, "min": lib.INCR_GRID_MIN, "max": lib.INCR_GRID_MAX,
               "max_change": lib.INCR_GRID_MAX_CHANGE, "l2_norm": lib.INCR_GRID_L2_NORM}


@dataclass(frozen=True)
class Field:
    """One number in every cell. The options are the INCR_GRID_ flags, and `along` is an axis."""

    name: str
    constant: bool = False
    previous: bool = False
    halo: bool = True
    along: int | None = None
    output: bool = True

    def _flags(self, axes: int) -> int:
        if self.along is not None and not -axes <= self.along < axes:
            raise ValueError(f"{self.name}: the grid has no axis {self.along}")
        return int(self.constant * lib.INCR_GRID_CONSTANT | self.previous * lib.INCR_GRID_PREVIOUS |
                   (not self.halo) * lib.INCR_GRID_NO_HALO | (not self.output) * lib.INCR_GRID_NO_OUTPUT |
                   (0 if self.along is None else lib.INCR_GRID_ALONG_X << (-1 - self.along) % axes))


@dataclass(frozen=True)
class Box:
    """The cells of one call: whole[box.slices] are the same cells of an array of the grid's shape."""

    slices: tuple[slice, ...]
    step: int
    arg: Any


def _by_axis(value: Any, axes: int, what: str) -> list[Any]:
    """In C's order, from one value for all axes or one for each."""
    values = list(value) if isinstance(value, (Sequence, np.ndarray)) else [value] * axes
    if len(values) != axes:
        raise ValueError(f"{what} has {len(values)} entries, but the grid has {axes} axes")
    return values[::-1]


def _walls(reflecting: Any, axes: int) -> int:
    sides = [side for axis in _by_axis(reflecting, axes, "reflecting") for side in np.broadcast_to(axis, 2)]
    return sum(lib.INCR_GRID_LOW_X << index for index, side in enumerate(sides) if side)


class Grid(Resource):
    """A 2-D or 3-D grid of zeros. Every rank makes the same calls in the same order.

    `cpu(box, old, new)` writes all of `new`, and may read `old`, which is larger by the halo on each
    side. With `fields`, both are tuples, and a constant field's `new` is None. The arrays last only
    for the call. `cpu` may also be a compiled incr_grid_stencil or, with `fields`, a compiled
    incr_grid_fields_stencil. `reflecting` has a bool or a pair (low, high) for each axis, and
    `communicator` is mpi4py's. The other arguments are those of `struct incr_grid_spec`."""

    def __init__(self, shape: Sequence[int], *, halo: int, cpu: Callable[..., None] | int | None = None,
                 source: str | None = None, arg: Any = None, dtype: DTypeLike = np.float64,
                 name: str = "stencil", fields: Sequence[Field | str] = (),
                 periodic: bool | Sequence[bool] = False,
                 reflecting: bool | Sequence[bool | tuple[bool, bool]] = False, axes_only: bool = False,
                 tile: int | Sequence[int] = 0, planned_steps: int = 0, shares: Sequence[float] | None = None,
                 fixed_split: bool = False, communicator: Any = None,
                 origin: float | Sequence[float] = 0, spacing: float | Sequence[float] = 1) -> None:
        self._runtime, self._name, self._halo = running(), name, count(halo, "halo")
        if not self._runtime.has_grids:
            raise RuntimeError("a grid needs Runtime(mpi=True), even on one rank")
        self.shape, self.dtype = tuple(count(side, "shape", 1) for side in shape), np.dtype(dtype)
        axes = len(self.shape)
        if axes not in (2, 3):
            raise ValueError(f"a grid has 2 or 3 axes, not {axes}")
        if self.dtype not in (np.dtype(np.float32), np.dtype(np.float64)):
            raise TypeError(f"cells are float32 or float64, not {self.dtype}")
        if isinstance(fields, str) or len(fields) > lib.INCR_GRID_MAX_FIELDS:
            raise ValueError(f"fields must be a list of at most {lib.INCR_GRID_MAX_FIELDS}")
        named = [field if isinstance(field, Field) else Field(field) for field in fields]
        self._fields, self._has_names = named or [Field("cells", previous=True)], bool(named)
        self._alive: list[Any] = [cpu]
        self._stencil, self._is_visiting = Callbacks(), False
        spec = ffi.new("struct incr_grid_spec *", {
            "name": text(name, "name", self._alive), "size": self.shape[::-1], "halo": self._halo,
            "source": text(source, "source", self._alive), "single_precision": self.dtype == np.float32,
            "periodic": [bool(wraps) for wraps in _by_axis(periodic, axes, "periodic")],
            "reflecting": _walls(reflecting, axes), "axes_only": bool(axes_only),
            "tile": [count(side, "tile") for side in _by_axis(tile, axes, "tile")],
            "planned_steps": count(planned_steps, "planned_steps"), "fixed_split": bool(fixed_split),
            "communicator": 0 if communicator is None else communicator_handle(communicator),
            "origin": _by_axis(origin, axes, "origin"), "spacing": _by_axis(spacing, axes, "spacing"),
            "fields": [(text(field.name, "a field", self._alive), field._flags(axes)) for field in named]})
        self._rank_count = self._runtime.rank_count if communicator is None else communicator.Get_size()
        self._is_collective = self._rank_count > 1
        self._alive.append(ffi.NULL if shares is None else self._shares(shares))
        spec.shares = self._alive[-1]
        self._describe_code(spec, cpu, source, arg)
        made = ffi.new("struct incr_grid **")
        check(lib.incr_grid_create_sized(spec, ffi.sizeof(spec[0]), made), name)
        self._grid = made[0]
        self._runtime.resources.append(self)

    def _shares(self, shares: Sequence[float]) -> Any:
        if len(shares) != self._rank_count:
            raise ValueError(f"there are {len(shares)} shares for {self._rank_count} ranks")
        return ffi.new("double[]", list(shares))

    def _describe_code(self, spec: Any, cpu: Any, source: str | None, arg: Any) -> None:
        pointers = sum(1 if field.constant else 2 for field in self._fields)
        source = f"typedef {'float' if spec.single_precision else 'double'} real;\n{source or ''}"
        types = [parameter_type(source, "stencil", index) for index in range(pointers + 2)]
        for declared in types[:pointers]:
            if declared is not None and declared != self.dtype:
                raise TypeError(f"the cells are {self.dtype}, but the kernel takes {declared}")
        self._arg = None if arg is None else argument(arg, types[-1])
        if self._arg is not None:
            spec.arg, spec.arg_size = address_of(self._arg), self._arg.nbytes
        if cpu is not None:
            member = "cpu_fields" if self._has_names else "cpu"
            setattr(spec, member, self._as_c_function(cpu, ffi.typeof(getattr(spec, member))))

    def _box(self, box: Any, arg: Any = None) -> Box:
        axes = reversed(range(len(self.shape)))
        return Box(tuple(slice(box.first[a], box.first[a] + box.count[a]) for a in axes), box.step, arg)

    def _cells(self, pointer: Any, box: Any, halo: int, writable: bool) -> Array | None:
        if pointer == ffi.NULL:
            return None
        axes = range(len(self.shape))[::-1]
        strides = tuple(box.stride[a] if a else 1 for a in axes)
        corner = ffi.cast("char *", pointer) + (box.start - halo * sum(strides)) * self.dtype.itemsize
        return view(corner, self.dtype, tuple(box.count[a] + 2 * halo for a in axes), writable=writable,
                    strides=strides)

    def _views(self, pointers: Any, box: Any, halo: int, writable: bool) -> tuple[Array | None, ...]:
        return tuple(self._cells(pointers[f], box, halo * field.halo, writable)
                     for f, field in enumerate(self._fields))

    def _as_c_function(self, cpu: Any, signature: Any) -> Any:
        def arrays(pointers: Any, box: Any, halo: int, writable: bool) -> Any:
            return (self._views if self._has_names else self._cells)(pointers, box, halo, writable)

        def compute(old: Any, new: Any, box: Any, arg: Any) -> None:
            like = self._arg
            value = None if like is None else view(arg, like.dtype, like.shape, writable=False).copy()[()]
            cpu(self._box(box, value), arrays(old, box, self._halo, False), arrays(new, box, 0, True))

        def spoil(old: Any, new: Any, box: Any, arg: Any) -> None:
            """So that no other rank takes these cells for results."""
            for cells in self._views(new if self._has_names else [new], box, 0, True):
                if cells is not None:
                    cells.fill(np.nan)

        address = compiled_address(cpu)
        return ffi.cast(signature, address) if address else self._stencil.wrap(signature, compute, spoil)

    def _handle(self) -> Any:
        if self._grid is None:
            raise ValueError(f"{self._name} is closed")
        if self._is_visiting:
            raise RuntimeError(f"{self._name} is in the middle of another call")
        return self._grid

    def _call(self, function: Any, *arguments: Any, path: Path | None = None) -> Any:
        """Steps run behind the program's back, so a stencil's exception comes from a later call."""
        self._stencil.reraise()
        result = function(self._handle(), *arguments)
        self._stencil.reraise()
        if isinstance(result, int):
            check(result, self._name, None if path is None else os.fspath(path))
        return result

    def _call_back(self, function: Any, field: int, signature: str, handler: Callable[..., None]) -> None:
        def visit(*arguments: Any) -> None:
            self._is_visiting = True
            try:
                handler(*arguments)
            finally:
                self._is_visiting = False

        callbacks = Callbacks()
        self._call(function, field, callbacks.wrap(signature, visit), ffi.NULL)
        callbacks.reraise()

    def _index(self, field: int | str) -> int:
        names = [known.name for known in self._fields]
        if field not in (*names, *range(len(names))):
            raise ValueError(f"there is no field {field!r}: the fields are {', '.join(names)}")
        return names.index(field) if isinstance(field, str) else int(field)

    def _require_cells(self, cells: Array, shape: tuple[int, ...]) -> Array:
        if not isinstance(cells, np.ndarray) or isinstance(cells, np.ma.MaskedArray):
            raise TypeError(f"cells come from a NumPy array, not {type(cells).__name__}")
        if not np.can_cast(cells.dtype, self.dtype):
            raise TypeError(f"cells of {self.dtype} cannot hold every {cells.dtype}: convert with astype()")
        if cells.shape != shape:
            raise ValueError(f"the array has the shape {cells.shape}, where {shape} is needed")
        return cells

    def fill(self, cells: Array | Callable[[slice], Array], field: int | str = 0, *,
             previous: bool = False) -> None:
        """Sets a field, or its previous time level, from an array of the grid's shape. So that no
        rank need hold all of that, `cells(rows)` may give array[rows] for a slice of the first axis."""
        provide = cells if callable(cells) else self._require_cells(cells, self.shape).__getitem__

        def copy(pointer: Any, first: int, layers: int, context: Any) -> None:
            target = view(pointer, self.dtype, (layers, *self.shape[1:]), writable=True)
            target[...] = self._require_cells(provide(slice(first, first + layers)), target.shape)

        self._call_back(lib.incr_grid_fill_previous if previous else lib.incr_grid_fill_field,
                        self._index(field), "incr_grid_layers *", copy)

    def gather(self, field: int | str = 0) -> Array | None:
        """The whole field on rank 0, and None on the others."""
        whole: list[Array] = []

        def copy(pointer: Any, first: int, layers: int, context: Any) -> None:
            if not whole:
                whole.append(np.empty(self.shape, self.dtype))
            whole[0][first:first + layers] = view(pointer, self.dtype, (layers, *self.shape[1:]), writable=False)

        self._call_back(lib.incr_grid_gather_field, self._index(field), "incr_grid_layers *", copy)
        return whole[0] if whole else None

    def visit_tiles(self, visit: Callable[[Box, Array], None], field: int | str = 0, *,
                    write: bool = False) -> None:
        """Calls `visit(box, cells)` for each of this rank's tiles, in place. `cells` lasts for the call."""
        index = self._index(field)

        def pass_tile(cells: Any, box: Any, context: Any) -> None:
            visit(self._box(box), cast(Array, self._cells(cells[index], box, 0, write)))

        self._call_back(lib.incr_grid_write_tiles if write else lib.incr_grid_read_tiles, index,
                        "incr_grid_visitor *", pass_tile)

    def sample(self, where: tuple[int | slice, ...], field: int | str = 0) -> Any:
        """What gather()[where] would give, as float64 on every rank, for a point or a block."""
        if len(where) != len(self.shape):
            raise ValueError(f"the index has {len(where)} entries, but the grid has {len(self.shape)} axes")
        picks = [range(side)[index] for side, index in zip(self.shape, where)]
        spans = [pick if isinstance(pick, range) else range(pick, pick + 1) for pick in picks]
        if any(span.step != 1 for span in spans):
            raise ValueError("a slice of a grid has no step")
        values = np.empty([len(pick) for pick in picks if isinstance(pick, range)])
        if values.size:
            self._call(lib.incr_grid_sample, self._index(field), [span.start for span in spans[::-1]],
                       [len(span) for span in spans[::-1]], ffi.cast("double *", address_of(values)))
        return values[()]

    def step(self, steps: int = 1, arg: Any = None) -> None:
        """Submits steps, and returns while the last still run. `arg` replaces the last one."""
        if arg is not None:
            if self._arg is None:
                raise ValueError(f"{self._name} was made without an arg")
            value = argument(arg, self._arg.dtype, self._arg.shape)
            self._call(lib.incr_grid_set_arg, address_of(value))
        self._call(lib.incr_grid_step, count(steps, "steps"))

    @property
    def step_count(self) -> int:
        return int(lib.incr_grid_step_count(self._handle()))

    def wait(self) -> None:
        self._call(lib.incr_grid_wait)

    def reduce(self, reduction: Literal["sum", "min", "max", "max_change", "l2_norm"],
               of: int | str = 0) -> float:
        """Of a field, or of an expression over the fields, on every rank."""
        if reduction not in _REDUCTIONS:
            raise ValueError(f"the reduction must be one of {', '.join(_REDUCTIONS)}, not {reduction!r}")
        if not isinstance(of, str) or any(of == field.name for field in self._fields):
            result = self._call(lib.incr_grid_reduce_field, self._index(of), _REDUCTIONS[reduction])
        else:
            result = self._call(lib.incr_grid_reduce_expression, _REDUCTIONS[reduction], text(of, "of", []))
            # A wrong expression gives NaN too, and alone still does so when it is only compared.
            if np.isnan(result) and np.isnan(self._call(
                    lib.incr_grid_reduce_expression, _REDUCTIONS[reduction], text(f"({of}) < 0", "of", []))):
                raise ValueError(f"{self._name}: {of!r} was refused, for the reason on stderr")
        if np.isnan(result):
            self.wait()  # raises if a step has failed
        return float(result)

    def save(self, path: Path, state: bytes = b"") -> None:
        """Saves the cells, the step count and rank 0's `state`. A failed stencil leaves `path` alone."""
        self.wait()
        data = ffi.from_buffer(state)
        self._call(lib.incr_grid_save, text(os.fspath(path), "path", []), data, len(data), path=path)

    def load(self, path: Path, state_bytes: int = 0) -> bytes:
        """Restores a save, even after a failed step, and returns its state."""
        state = ffi.new("char[]", count(state_bytes, "state_bytes"))
        status = lib.incr_grid_load(self._handle(), text(os.fspath(path), "path", []), state, state_bytes)
        check(status, self._name, os.fspath(path))
        self._stencil.forget()
        return bytes(ffi.buffer(state))

    def write_frame(self, path: Path, time: float) -> None:
        """Adds the cells to a time series for ParaView."""
        self.wait()
        self._call(lib.incr_grid_write_frame, text(os.fspath(path), "path", []), time, path=path)

    def move(self, shares: Sequence[float]) -> None:
        """Moves tiles now, so that each rank has its share."""
        self._call(lib.incr_grid_move, self._shares(shares))

    def close(self) -> None:
        """Waits for the steps. Raises a stencil's exception that no call has raised yet."""
        if self._grid is not None:
            lib.incr_grid_destroy(self._handle())
            self._grid = None
            self._runtime.resources.remove(self)
            if not self._stencil.was_raised:
                self._stencil.reraise()
