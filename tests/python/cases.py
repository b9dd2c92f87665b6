"""The Python package, against NumPy. tests/cli/python.bats runs these on each kind of worker."""

import ctypes
import os
import unittest

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import starpu_incremental as incr

SCALE = """__kernel void scale(__global const float *x, __global float *y, float a)
           { y[get_global_id(0)] = a * x[get_global_id(0)]; }"""
SHIFT = """__kernel void stencil(__global const real *in, __global real *out, struct incr_grid_box box, real add)
{
    const long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    const long i = box.start + x + y * box.stride[1] + z * box.stride[2];
    if (x < box.count[0] && y < box.count[1] && z < box.count[2])
        out[i] = in[i - 1 + box.stride[1]] + add;
}"""
RANDOM = np.random.default_rng(1)


def setUpModule():
    global runtime
    runtime = incr.Runtime()


def tearDownModule():
    runtime.close()


def scale(piece, x, y):
    y[...] = piece.arg * x


def shift(box, old, new):
    new[...] = old[(slice(1, -1),) * (old.ndim - 2) + (slice(2, None), slice(None, -2))] + box.arg


class Loops(unittest.TestCase):
    def test_a_loop_runs_again_with_another_argument(self):
        x, y = RANDOM.random(50001, np.float32), incr.pinned(50001, np.float32)
        with incr.Loop([incr.read(x), incr.write(y)], arg=2, cpu=scale, source=SCALE) as loop:
            loop.run()
            assert_array_equal(y, 2 * x)
            loop.run(0.5)
            assert_array_equal(y, x / 2)
            if os.environ["STARPU_NCPU"] == "0":
                self.assertEqual(loop.stats["device_items"], 2 * len(x))

    def test_kept_arrays_swap_and_come_home(self):
        a, b = np.ones(1000, np.float32), np.zeros(1000, np.float32)
        with incr.Loop([incr.read(a, keep=True), incr.write(b, keep=True)], arg=3, cpu=scale, source=SCALE) as loop:
            for _ in range(3):
                loop.run()
                incr.swap(a, b)
            assert_array_equal(loop.fetch(b), 27)
        assert_array_equal(a, 9)

    def test_a_sparse_product_and_its_sum(self):
        def multiply(piece, starts, columns, values, x, y, total):
            sums = np.concatenate([[0], np.cumsum(values * x[columns])])
            y[...] = np.diff(sums[starts - starts[0]])
            total += y.sum()

        dense = RANDOM.integers(0, 9, (3000, 50)) * (RANDOM.random((3000, 50)) < 0.1)
        rows, columns = np.nonzero(dense)
        starts = np.searchsorted(rows, np.arange(3001)).astype(np.int32)
        x, y, total = np.arange(50), np.zeros(3000, np.int64), np.array([5])
        source = """__kernel void k(__global const int *s, __global const long *c, __global const long *v,
                                    __global const long *x, __global long *y, __global long *total) {
            const size_t i = get_global_id(0);
            y[i] = 0;
            for (int k = s[i] - s[0]; k < s[i + 1] - s[0]; k++) y[i] += v[k] * x[c[k]];
            incr_sum_long(total, 0, y[i]); }"""
        incr.run_loop([incr.offsets(starts), incr.read(columns.copy(), cut=True),
                       incr.read(dense[rows, columns], cut=True), incr.shared(x), incr.write(y),
                       incr.reduce(total)], cpu=multiply, source=source)
        assert_array_equal(y, dense @ x)
        self.assertEqual(total[0], 5 + y.sum())


class LoopsOnCores(unittest.TestCase):
    def test_rows_with_a_halo_see_zeros_beyond_the_ends(self):
        def blur(piece, x, y):
            y[...] = x[:-4] + x[4:]

        for rows in (1, 3, 20000):
            x, y = RANDOM.random((rows, 3)), np.zeros((rows, 3))
            incr.run_loop([incr.read(x, halo=2), incr.write(y)], cpu=blur)
            padded = np.pad(x, ((2, 2), (0, 0)))
            assert_array_equal(y, padded[:-4] + padded[4:])

    def test_a_compiled_function_is_called_by_its_address(self):
        library = ctypes.CDLL("./compiled.so")
        for function in (library.number, ctypes.cast(library.number, ctypes.c_void_p).value):
            y = np.zeros(9999)
            incr.run_loop([incr.write(y)], cpu=function)
            assert_array_equal(y, np.arange(9999))
        with incr.Grid((5, 6), halo=1, periodic=True, cpu=library.count_up) as grid:
            grid.step(3)
            assert_array_equal(grid.gather(), 3)

    def test_an_exception_fails_the_run_but_not_the_next(self):
        def divide(piece, y):
            y[...] = 6 // int(piece.arg)

        y = np.zeros(1000)
        with incr.Loop([incr.write(y)], arg=0, cpu=divide) as loop:
            self.assertRaises(ZeroDivisionError, loop.run)
            loop.run(2)
        assert_array_equal(y, 3)
        self.assertRaisesRegex(ValueError, "closed", loop.run)
        with self.assertRaisesRegex(ValueError, "read-only"):
            incr.run_loop([incr.read(y)], cpu=lambda piece, y: y.fill(0))

    def test_wrong_arrays_are_refused_by_name(self):
        def run(*arrays, arg=1.0, cpu=scale, source=SCALE):
            incr.run_loop(arrays, arg=arg, cpu=cpu, source=source)

        x, y = np.zeros(8, np.float32), np.zeros(8, np.float32)
        for kind, words, call in [
            (TypeError, "not list", lambda: incr.read([1])),
            (TypeError, "plain data", lambda: incr.read(np.zeros(2, object))),
            (TypeError, "byte order", lambda: incr.read(x.astype(x.dtype.newbyteorder()))),
            (ValueError, r"strides \(8,\)", lambda: incr.read(x[::2])),
            (ValueError, "C-contiguous", lambda: incr.read(np.zeros((3, 4)).T)),
            (ValueError, "read-only", lambda: incr.write(np.frombuffer(bytes(8)))),
            (TypeError, "not int16", lambda: incr.reduce(np.zeros(1, np.int16))),
            (ValueError, "ascending", lambda: incr.offsets(np.array([0, 2, 1]))),
            (ValueError, "span 9", lambda: run(incr.offsets(np.array([0, 9])), incr.read(x, cut=True))),
            (TypeError, "how it is used", lambda: run(x, y)),
            (ValueError, r"arrays\[1\] has 7 items", lambda: run(incr.read(x), incr.write(y[1:]))),
            (TypeError, "float64, but the kernel takes float32", lambda: run(incr.read(np.zeros(8)), incr.write(y))),
            (TypeError, "int32, but the kernel takes float32",
             lambda: run(incr.read(x.view(np.int32)), incr.write(y),
                         source="typedef float T; // double\n" + SCALE.replace("float *", "T *"))),
            (TypeError, "arg has the type float64", lambda: run(incr.read(x), incr.write(y), arg=np.float64(1))),
            (TypeError, "int32 is needed",
             lambda: run(incr.read(x), incr.write(y), arg=1.5, source=SCALE.replace("float a", "int a"))),
            (TypeError, "cpu must be", lambda: run(incr.read(x), incr.write(y), cpu="scale")),
            (ValueError, "stderr", lambda: run(incr.read(x), incr.write(x))),
            (OSError, "no worker", lambda: run(incr.read(x), incr.write(y), cpu=None)),
            (RuntimeError, "running already", incr.Runtime),
        ]:
            with self.subTest(words):
                self.assertRaisesRegex(kind, words, call)


class Grids(unittest.TestCase):
    def test_steps_match_numpy_in_two_and_three_dimensions(self):
        for shape, dtype in (((12, 20), np.float64), ((5, 8, 12), np.float32)):
            cells = RANDOM.integers(0, 99, shape).astype(dtype)
            with incr.Grid(shape, dtype=dtype, halo=1, periodic=True, tile=4, arg=1, cpu=shift, source=SHIFT) as grid:
                grid.fill(np.asfortranarray(cells))
                grid.step(2)
                grid.step(1, arg=10)
                expected = np.roll(cells, (-3, 3), (-2, -1)) + 12
                self.assertEqual((grid.step_count, grid.reduce("sum")), (3, expected.sum()))
                self.assertEqual(grid.reduce("max", "cells * x"), (expected * np.arange(shape[-1])).max())
                self.assertRaisesRegex(ValueError, "refused", grid.reduce, "max", "nothing + 1")
                self.assertTrue(np.isnan(grid.reduce("max", "sqrt(-1 - cells)")))
                where = (-1, slice(2, 7), 3)[:len(shape)]
                assert_array_equal(grid.sample(where), expected[where])
                grid.visit_tiles(lambda box, tile: np.subtract(tile, expected[box.slices] - 1, tile), write=True)
                whole = grid.gather()
                self.assertEqual(whole is None, runtime.rank > 0)
                if whole is not None:
                    assert_array_equal(whole, np.ones(shape))


class GridsOnCores(unittest.TestCase):
    def test_fields_and_walls_follow_numpys_axes(self):
        def pull(box, old, new):
            self.assertIsNone(new[1])
            new[0][...] = (old[0][:-2, 1:-1] + old[0][1:-1, 2:]) * old[1]

        u, weights = RANDOM.random((2, 6, 9))
        with incr.Grid(u.shape, halo=1, cpu=pull, periodic=(False, True), reflecting=((True, False), False),
                       fields=[incr.Field("u", along=0), incr.Field("w", constant=True, halo=False)]) as grid:
            grid.fill(u, "u")
            grid.fill(lambda rows: weights[rows], "w")
            grid.step()
            expected = (np.vstack([-u[:1], u[:-1]]) + np.roll(u, -1, 1)) * weights
            assert_allclose(grid.gather("u"), np.vstack([expected[:-1], u[-1:]]))

    def test_a_failed_stencil_raises_and_spares_the_save(self):
        def count_up(box, old, new):
            new[...] = old[1:-1, 1:-1] + 1 // int(box.arg)

        with incr.Grid((4, 4), halo=1, periodic=True, arg=1, cpu=count_up) as grid:
            self.assertRaises(FileNotFoundError, grid.load, "grid.save")
            grid.step(2)
            grid.save("grid.save", b"abc")
            with self.assertRaises(ZeroDivisionError):
                grid.step(1, arg=0)
                grid.save("grid.save", b"xyz")
            self.assertRaises(ZeroDivisionError, grid.gather)
            self.assertEqual(grid.load("grid.save", 3), b"abc")
            assert_array_equal(grid.gather(), 2)
        with self.assertRaises(ZeroDivisionError), incr.Grid((4, 4), halo=1, arg=0, cpu=count_up) as grid:
            grid.step()

    def test_wrong_cells_are_refused_by_name(self):
        options = dict(halo=1, arg=0, cpu=shift)
        self.assertRaisesRegex(ValueError, "2 or 3 axes", incr.Grid, (4,), **options)
        self.assertRaisesRegex(TypeError, "not int", incr.Grid, (4, 4), dtype=int, **options)
        self.assertRaisesRegex(TypeError, "takes float32", incr.Grid, (4, 4),
                               source=SHIFT.replace("real *", "float *"), **options)
        with incr.Grid((4, 5), dtype=np.float32, **options) as grid:
            self.assertRaisesRegex(ValueError, r"shape \(5, 4\)", grid.fill, np.zeros((5, 4), np.float32))
            self.assertRaisesRegex(TypeError, "float64", grid.fill, np.zeros((4, 5)))
            self.assertRaisesRegex(ValueError, "shape", grid.fill, lambda rows: np.zeros(3, np.float32))
            self.assertRaisesRegex(ValueError, "no field 'v'", grid.gather, "v")
            self.assertRaises(IndexError, grid.sample, (4, 0))


unittest.main()
