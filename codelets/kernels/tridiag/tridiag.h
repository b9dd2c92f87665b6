/* Batches of tridiagonal systems, solved by the sweep (Thomas) without pivoting.
 *
 * Each array holds `count` systems one after the other, `n` values each, so any range of systems
 * is a range of each array. Row i of a system is
 *
 *     lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1] = right[i].
 *
 * In a cyclic system x[-1] is x[n-1] and x[n] is x[0]; otherwise lower[0] and upper[n-1] are not
 * used. A system that meets a tiny pivot or overflows gets an x[0] that is not finite. */
#ifndef INCR_KERNELS_TRIDIAG_H
#define INCR_KERNELS_TRIDIAG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum incr_tridiag_array {
    INCR_LOWER,
    INCR_DIAGONAL,
    INCR_UPPER,
    INCR_RIGHT,
    INCR_SOLUTION, /* the only one written */
    INCR_TRIDIAG_ARRAYS
};

/* Also the kernel's last argument: tridiag.cl has the same structure. */
struct incr_tridiag_shape {
    uint64_t count, n;
    uint32_t cyclic, single_precision;
};

struct incr_sweep {
    /* On the calling thread. Returns 0, or -ENOMEM for want of work space. */
    int (*solve)(const struct incr_tridiag_shape *shape, void *const arrays[]);
    /* Why the first system failed: the row of its first tiny pivot, from 0, or `n` if it has none.
     */
    size_t (*find_tiny_pivot)(const struct incr_tridiag_shape *shape, void *const arrays[],
                              double *pivot);
};

extern const struct incr_sweep incr_sweep_single, incr_sweep_double;

static inline const struct incr_sweep *incr_sweep_for(const struct incr_tridiag_shape *shape)
{
    return shape->single_precision ? &incr_sweep_single : &incr_sweep_double;
}

#endif
