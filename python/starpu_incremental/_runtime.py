"""Starting and stopping StarPU."""

from __future__ import annotations

import atexit
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from types import TracebackType
from typing import Any, TypeVar

from ._native import check, ffi, lib

# The policy leaves a copy of its report in this folder, beside any that the user asked for.
_REPORTS = "INCR_PRIVATE_REPORTS"
# Python has its own handler for Ctrl-C, and this package has no CUDA kernels.
_DEFAULTS = {"STARPU_SCHED": "incremental", "STARPU_MINIMUM_CLEAN_BUFFERS": "0", "STARPU_NCUDA": "0",
             "STARPU_CATCH_SIGNALS": "0"}

_Self = TypeVar("_Self", bound="Resource")
_running: Runtime | None = None


def running() -> Runtime:
    if _running is None:
        raise RuntimeError("StarPU is not running: put this inside 'with starpu_incremental.Runtime():'")
    return _running


def communicator_handle(communicator: Any) -> int:
    if not hasattr(communicator, "py2f"):
        raise TypeError(f"communicator must be mpi4py's, not {type(communicator).__name__}")
    return int(communicator.py2f())


class Resource:
    """What `with` or close() ends. A loop or grid ends with the runtime at the latest."""

    _is_collective = False

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        failed = error is not None and not (isinstance(error, SystemExit) and not error.code)
        if not (failed and self._is_collective and _running):
            self.close()
        elif isinstance(error, SystemExit):  # Closing would wait for ranks that have not failed.
            _running.exit_status = error.code if isinstance(error.code, int) else 1


class Runtime(Resource):
    """Starts StarPU, under the incremental policy unless STARPU_SCHED names another.

    With `report`, the policy measures the run, and `report` is its JSON report after close(). Under
    an MPI launcher, StarPU-MPI starts too, on `communicator` or all ranks. With `mpi=False` it does
    not, and there are no grids."""

    def __init__(self, *, report: bool = False, mpi: bool = True, communicator: Any = None) -> None:
        global _running
        if _running:
            raise RuntimeError("StarPU is running already")
        if communicator is not None and not mpi:
            raise ValueError("a communicator needs mpi=True")
        handle = None if communicator is None else communicator_handle(communicator)
        self.has_grids, self.exit_status = mpi, 0
        self.resources: list[Resource] = []
        self._process = os.getpid()
        self._report: dict[str, Any] | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="incr-") if report else None
        before = {name: os.environ.get(name) for name in (*_DEFAULTS, _REPORTS)}
        os.environ.update({name: value for name, value in _DEFAULTS.items() if before[name] is None})
        os.environ.update({_REPORTS: self._folder.name} if self._folder else {})
        try:
            check(lib.incr_grid_init_on(handle, ffi.NULL) if handle is not None else
                  (lib.incr_grid_init if mpi else lib.starpu_init)(ffi.NULL), "starting StarPU")
        finally:
            for name, value in before.items():
                os.environ.update({name: value or ""})
                if value is None:
                    del os.environ[name]
        self.rank: int = lib.incr_grid_rank() if mpi else 0
        self.rank_count: int = lib.incr_grid_rank_count() if mpi else 1
        self._is_collective = self.rank_count > 1
        _running = self
        atexit.register(self._close_at_exit)

    @property
    def report(self) -> dict[str, Any]:
        """This rank's report, with the fields of format version 1."""
        if self._report is None:
            raise RuntimeError("a report needs Runtime(report=True), the incremental policy, and the runtime's end")
        return dict(self._report)

    def close(self) -> None:
        """Closes every loop and grid, and stops StarPU."""
        global _running
        if _running is not self:
            return
        try:
            while self.resources:
                self.resources[-1].close()
        finally:
            if not self.resources:
                _running = None
                atexit.unregister(self._close_at_exit)
                (lib.incr_grid_shutdown if self.has_grids else lib.starpu_shutdown)()
                self._take_report()

    def _take_report(self) -> None:
        if not self._folder:
            return
        with self._folder as folder:
            for path in Path(folder).glob("*.json"):
                self._report = json.loads(path.read_bytes())
                if os.path.isdir(os.environ.get(_REPORTS, "")):  # `incr run --summary` wants it too
                    shutil.copy(path, os.environ[_REPORTS])

    def _close_at_exit(self) -> None:
        """A rank that fails alone must leave at once, so that the launcher ends the others."""
        if os.getpid() != self._process:
            return
        if self._is_collective and (self.exit_status or hasattr(sys, "last_value")):
            sys.stdout.flush()
            os._exit(self.exit_status or 1)
        self.close()
