"""Reads a grid's time series with VTK and with h5py, and checks its cells.

Usage: frames.py solid FILE          what `grid-cases frame` wrote
       frames.py shallow FILE...     what examples/shallow wrote; prints each file's count of frames
"""

import json
import sys
from pathlib import Path

import h5py
import numpy
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOHDF import vtkHDFReader


def read_series(path):
    """Yields each frame's time and step, VTK's image, and its arrays by name, which h5py reads alike."""
    for entry in json.loads(Path(path).read_text())["files"]:
        frame = Path(path).parent / entry["name"]
        reader = vtkHDFReader()
        reader.SetFileName(str(frame))
        reader.Update()
        image = reader.GetOutput()
        points = image.GetPointData()
        arrays = {}
        with h5py.File(frame) as file:
            assert file.attrs["time"] == entry["time"]
            for name, dataset in file["fields"].items():
                arrays[name] = dataset[:]
                shown = vtk_to_numpy(points.GetArray(name)).reshape(image.GetDimensions()[::-1])
                assert_array_equal(shown, numpy.broadcast_to(arrays[name], shown.shape))
            step = file.attrs["step"]
        yield entry["time"], step, image, arrays


def check_solid(path):
    (time, _, image, arrays), = read_series(path)
    rows = 1 if "flat" in path else 5
    cells = numpy.arange(7 * rows * 6, dtype="f4").reshape(6, rows, 7)
    assert (time, image.GetBounds()) == (0.25, (1, 4, *((2, 4) if rows > 1 else (1.75, 2.25)), 3, 23))
    assert arrays.keys() == {"#2E", 'a#2Fb <"c"> & höhe: 1#25'}
    for array, offset in zip(arrays.values(), [2, 0]):
        assert array.dtype == cells.dtype
        assert_array_equal(array, cells + offset)


def outflow(h, along, across):
    """Rusanov's flux out of each cell along the last axis, between walls."""
    q = numpy.pad(numpy.array([h, along, across]), [(0, 0), (0, 0), (1, 1)], "edge")
    q[1, :, [0, -1]] *= -1
    flux = q * q[1] / q[0]
    flux[1] += 9.81 / 2 * q[0] ** 2
    speed = abs(q[1] / q[0]) + numpy.sqrt(9.81 * q[0])
    faces = flux[..., 1:] + flux[..., :-1] - numpy.maximum(speed[:, 1:], speed[:, :-1]) * numpy.diff(q)
    return numpy.diff(faces) / 2


def solve_shallow(side):
    """Yields the step and the fields at every tenth of a second."""
    dx = 10 / side
    north, east = (numpy.indices((side, side)) + 0.5) * dx
    q = numpy.zeros((3, side, side))
    q[0] = 1 + (numpy.hypot(east - 3, north - 4) < 1.5)
    step = 0
    while True:
        yield step, dict(zip(["h", "hu", "hv"], q))
        left = 0.1
        while left > 0:
            dt = min(0.45 * dx / (abs(q[1:]).max(0) / q[0] + numpy.sqrt(9.81 * q[0])).max(), left)
            q = q - dt / dx * (outflow(*q) + outflow(q[0].T, q[2].T, q[1].T)[[0, 2, 1]].transpose(0, 2, 1))
            left, step = left - dt, step + 1


def check_shallow(path):
    solution = None
    for number, (time, step, image, arrays) in enumerate(read_series(path)):
        side = image.GetDimensions()[0]
        solution = solution or solve_shallow(side)
        wanted_step, wanted = next(solution)
        assert step == wanted_step
        assert_allclose([time, *image.GetBounds()], [number / 10, *[5 / side, 10 - 5 / side] * 2, -5 / side, 5 / side])
        for name, cells in wanted.items():
            assert_allclose(arrays[name], cells, atol=1e-12)
    print(number + 1)


for argument in sys.argv[2:]:
    {"solid": check_solid, "shallow": check_shallow}[sys.argv[1]](argument)
