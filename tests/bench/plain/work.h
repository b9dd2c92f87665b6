/* Workloads written against StarPU alone: no kit, and nothing that knows any policy. */
#ifndef INCR_BENCH_PLAIN_WORK_H
#define INCR_BENCH_PLAIN_WORK_H

/* Each runs once on a started StarPU, and returns its figure, or NAN if its results are wrong.
 * What `size` means is said beside it. */
typedef double workload(double size);

/* Milliseconds until the results are in main memory. A size of 1 is the published one. If
 * $WONT_USE is 1, they call starpu_data_wont_use() after each tile's last task. */
workload run_mandelbrot, run_light_pass, run_heavy_pass, run_heavy_passes;

/* Microseconds for each task. */
workload run_queued;     /* `size` tasks, all queued before the first one runs */
workload run_graph;      /* a Cholesky graph of `size` blocks a side, with empty kernels */
workload run_codelets;   /* `size` rounds of one task of each of a thousand codelets */
workload run_blocks;     /* four rounds on `size` matrices of random shapes */
workload run_reductions; /* `size` reductions that only cores can run */

/* Milliseconds for one long task a core, among brief ones of the same codelet. The time is in the
 * kernel if `size` is 0, and otherwise in the callback. */
workload run_hidden;

#endif
