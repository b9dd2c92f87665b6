/* The sweep on one core, in one precision. Each row waits for the division in the row above, so
 * several systems go in step, one in each lane of the vectors that the compiler makes of the loops
 * over `lane`. */
#include "codelets/kernels/tridiag/row.h"
#include "codelets/kernels/tridiag/transpose.h"
#include "codelets/kernels/tridiag/tridiag.h"

#include <errno.h>
#include <stdlib.h>

#if defined(__x86_64__) && defined(__GLIBC__)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

enum {
    /* So many systems go in step, and they are transposed so many rows at a time. */
    LANES = LINE_VALUES,
    /* Twice this many rows of a group fit in a core's own cache. */
    STRETCH_ROWS = 256
};

/* Consecutive systems. `lanes` and `cyclic` are constants wherever the functions are inlined. */
struct group {
    real *arrays[INCR_TRIDIAG_ARRAYS];
    size_t n, lanes;
    bool cyclic;
};

/* struct reduced and struct first_unknown, for each lane. */
struct state {
    real c[LANES], d[LANES], e[LANES], p[LANES], q[LANES], r[LANES];
};

INLINE size_t saved_per_row(bool cyclic)
{
    return cyclic ? 3 : 2;
}

INLINE struct row row_at(real *const arrays[], size_t index)
{
    return (struct row){arrays[INCR_LOWER][index], arrays[INCR_DIAGONAL][index],
                        arrays[INCR_UPPER][index], arrays[INCR_RIGHT][index]};
}

INLINE struct reduced get_reduced(const struct state *state, size_t lane)
{
    return (struct reduced){state->c[lane], state->d[lane], state->e[lane]};
}

INLINE struct first_unknown get_first(const struct state *state, size_t lane)
{
    return (struct first_unknown){state->p[lane], state->q[lane], state->r[lane]};
}

INLINE void set_reduced(struct state *state, size_t lane, struct reduced reduced)
{
    state->c[lane] = reduced.c;
    state->d[lane] = reduced.d;
    state->e[lane] = reduced.e;
}

INLINE void set_first(struct state *state, size_t lane, struct first_unknown first)
{
    state->p[lane] = first.p;
    state->q[lane] = first.q;
    state->r[lane] = first.r;
}

/* The processor cannot follow so many short streams, so each row asks for one cache line of each
 * input: among short systems, of the next group; in long ones, of the next stretch of rows. Either
 * goes system by system, since memory is faster on neighbouring lines. Only a short system's
 * solution would still be in the cache when it is written. */
INLINE void prefetch_ahead(const struct group *group, size_t first, size_t i)
{
    const size_t n = group->n;
    size_t index = (n + first + i) * group->lanes;
    if (n > STRETCH_ROWS && group->lanes == LANES) {
        const size_t step = (first + i) % STRETCH_ROWS, lines = STRETCH_ROWS / LANES;
        const size_t row = first + i - step + STRETCH_ROWS + step % lines * LANES;
        index = step / lines * n + row + (row < n ? 0 : (LANES - 1) * n);
    }
#pragma GCC unroll 4
    for (int array = 0; array < INCR_SOLUTION; array++)
        __builtin_prefetch(group->arrays[array] + index);
    if (n <= STRETCH_ROWS)
        __builtin_prefetch(group->arrays[INCR_SOLUTION] + index);
}

INLINE void eliminate_block(const struct group *group, size_t first, size_t rows,
                            struct state *restrict state, real *restrict saved)
{
    const size_t lanes = group->lanes;
    real block[INCR_SOLUTION][LANES][LANES];
    for (int array = 0; array < INCR_SOLUTION; array++)
        transpose(group->arrays[array] + first, group->n, lanes, rows, (real *)block[array], LANES);
    saved += first * saved_per_row(group->cyclic) * lanes;
    for (size_t i = 0; i < rows; i++, saved += saved_per_row(group->cyclic) * lanes) {
        prefetch_ahead(group, first, i);
#pragma omp simd
        for (size_t lane = 0; lane < lanes; lane++) {
            const struct row row = {block[INCR_LOWER][i][lane], block[INCR_DIAGONAL][i][lane],
                                    block[INCR_UPPER][i][lane], block[INCR_RIGHT][i][lane]};
            const struct reduced reduced = eliminate(row, get_reduced(state, lane), group->cyclic);
            set_reduced(state, lane, reduced);
            saved[lane] = reduced.c;
            saved[lanes + lane] = reduced.d;
            if (group->cyclic) {
                saved[2 * lanes + lane] = reduced.e;
                set_first(state, lane, follow(get_first(state, lane), reduced));
            }
        }
    }
}

/* `below` holds the unknowns of the row after the block, and then those of its first row. */
INLINE void substitute_block(const struct group *group, size_t first, size_t rows,
                             const real *restrict saved, const real *restrict last,
                             real *restrict below)
{
    const size_t lanes = group->lanes;
    real block[LANES][LANES];
    for (size_t i = rows; i-- > 0;) {
        const real *row = saved + (first + i) * saved_per_row(group->cyclic) * lanes;
#pragma omp simd
        for (size_t lane = 0; lane < lanes; lane++) {
            const struct reduced reduced = {row[lane], row[lanes + lane],
                                            group->cyclic ? row[2 * lanes + lane] : 0};
            below[lane] = substitute(reduced, below[lane], last[lane], group->cyclic);
            block[i][lane] = below[lane];
        }
    }
    transpose((real *)block, LANES, rows, lanes, group->arrays[INCR_SOLUTION] + first, group->n);
}

/* `saved` has room for each lane's reduced rows. */
INLINE void solve_group(const struct group *group, real *saved)
{
    const size_t inner_rows = group->n - 1, whole = inner_rows - inner_rows % LANES;
    struct state state;
    for (size_t lane = 0; lane < group->lanes; lane++) {
        set_reduced(&state, lane, before_first_row(group->cyclic));
        set_first(&state, lane, start_first_unknown(group->cyclic));
    }
    for (size_t first = 0; first < whole; first += LANES)
        eliminate_block(group, first, LANES, &state, saved);
    eliminate_block(group, whole, inner_rows - whole, &state, saved);

    real last[LANES], below[LANES];
    for (size_t lane = 0; lane < group->lanes; lane++) {
        const size_t index = lane * group->n + inner_rows;
        last[lane] = last_unknown(row_at(group->arrays, index), get_reduced(&state, lane),
                                  get_first(&state, lane), (real)group->n);
        group->arrays[INCR_SOLUTION][index] = below[lane] = last[lane];
    }
    substitute_block(group, whole, inner_rows - whole, saved, last, below);
    for (size_t first = whole; first > 0; first -= LANES)
        substitute_block(group, first - LANES, LANES, saved, last, below);
}

INLINE struct group group_at(const struct incr_tridiag_shape *shape, void *const arrays[],
                             size_t system, size_t lanes, bool cyclic)
{
    struct group group = {.n = shape->n, .lanes = lanes, .cyclic = cyclic};
    for (int array = 0; array < INCR_TRIDIAG_ARRAYS; array++)
        group.arrays[array] = (real *)arrays[array] + system * shape->n;
    return group;
}

INLINE void solve_groups(const struct incr_tridiag_shape *shape, void *const arrays[], bool cyclic,
                         real *saved)
{
    size_t system = 0;
    for (; system + LANES <= shape->count; system += LANES) {
        const struct group group = group_at(shape, arrays, system, LANES, cyclic);
        solve_group(&group, saved);
    }
    for (; system < shape->count; system++) {
        const struct group group = group_at(shape, arrays, system, 1, cyclic);
        solve_group(&group, saved);
    }
}

FOR_EACH_PROCESSOR static int solve(const struct incr_tridiag_shape *shape, void *const arrays[])
{
    const size_t lanes = shape->count < LANES ? 1 : LANES;
    void *saved = NULL;
    if (posix_memalign(&saved, CACHE_LINE_BYTES,
                       shape->n * lanes * saved_per_row(shape->cyclic) * sizeof(real)) != 0)
        return -ENOMEM;
    if (shape->cyclic)
        solve_groups(shape, arrays, true, saved);
    else
        solve_groups(shape, arrays, false, saved);
    free(saved);
    return 0;
}

static size_t find_tiny_pivot(const struct incr_tridiag_shape *shape, void *const arrays[],
                              double *value)
{
    const struct group system = group_at(shape, arrays, 0, 1, shape->cyclic);
    struct reduced above = before_first_row(system.cyclic);
    struct first_unknown first = start_first_unknown(system.cyclic);
    for (size_t i = 0; i < system.n; i++) {
        const struct row row = row_at(system.arrays, i);
        const struct pivot pivot = i + 1 < system.n ? inner_pivot(row, above, system.cyclic)
                                                    : last_pivot(row, above, first, (real)system.n);
        *value = pivot.value;
        if (isnan(nan_if_tiny(pivot)))
            return i;
        above = eliminate(row, above, system.cyclic);
        first = follow(first, above);
    }
    return system.n;
}

const struct incr_sweep SWEEP = {solve, find_tiny_pivot};
