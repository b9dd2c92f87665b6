/* POTRF, TRSM and SYRK on column-major tiles, from three steps on blocks of 64 columns. The host
 * defines `real`, and chains the steps: see triangular.c. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define BLOCK 64
#define GROUP 128
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
/* Private arrays stay in registers only if the functions that share them are inlined. */
#define INLINE static inline __attribute__((always_inline))

/* Part of a tile: element (r, c) is at offset + r + c * stride. */
struct view {
    int offset, stride;
};

struct step {
    struct view a, b, c; /* c is written */
    int rows, columns;   /* of c */
    int depth;           /* the columns of a and b in an update */
    int lower_only;      /* an update leaves c alone above its diagonal */
};

/* ---- Factor: c = L L' for one block, by one work-group ---- */

#define FACTOR_LANES (GROUP / BLOCK)
#define FACTOR_HELD (BLOCK / FACTOR_LANES)

/* Each work-item holds every other column of one row in registers. For each pivot, its column is
 * published in `shared`, whose two halves alternate so that one barrier is enough. */
INLINE void factor(__global real *c, const struct step step, __local real *shared)
{
    const int row = get_local_id(0) % BLOCK, lane = get_local_id(0) / BLOCK;
    const int start = step.c.offset + row;
    real held[FACTOR_HELD];
#pragma unroll
    for (int p = 0; p < FACTOR_HELD; p++) {
        const int column = lane + FACTOR_LANES * p;
        held[p] = column <= row && row < step.rows ? c[start + column * step.c.stride] : 0;
    }

    real next = held[0]; /* this work-item's value in the pivot's column, if it holds that */
    for (int j = 0; j < step.rows; j++) {
        __local real *pivot_column = shared + (j & 1) * BLOCK;
        const bool is_holder = lane == j % FACTOR_LANES;
        if (is_holder)
            pivot_column[row] = next;
        barrier(CLK_LOCAL_MEM_FENCE);

        const real root = sqrt(pivot_column[j]), inverse = 1 / root;
        const real l = pivot_column[row] * inverse, multiplier = l * inverse;
        if (is_holder && row >= j && row < step.rows)
            c[start + j * step.c.stride] = row == j && root > 0 ? root : l;
#pragma unroll
        for (int p = 0; p < FACTOR_HELD; p++) {
            const int column = lane + FACTOR_LANES * p;
            held[p] -= multiplier * pivot_column[column];
            next = column == j + 1 ? held[p] : next;
        }
    }
}

/* ---- Solve: c = c / a' for one triangular block, by substitution ---- */

#define SOLVE_ROWS 16
#define SOLVE_LANES (GROUP / SOLVE_ROWS)
#define SOLVE_HELD (BLOCK / SOLVE_LANES)

struct solve_memory {
    real triangle[BLOCK * (BLOCK + 1) / 2]; /* packed by columns, the diagonal inverted */
    real solved[2][SOLVE_ROWS];
};

/* Add a row, from `column` to BLOCK - 1, to get its place in the packed triangle. */
INLINE int packed_column(int column)
{
    return column * BLOCK - column * (column + 1) / 2;
}

INLINE void load_triangle(__global const real *a, const struct step step, __local real *triangle)
{
    const int row = get_local_id(0) % BLOCK;
#pragma unroll 8
    for (int column = get_local_id(0) / BLOCK; column < BLOCK; column += GROUP / BLOCK) {
        const bool exists = column <= row && row < step.columns;
        const real value = exists ? a[step.a.offset + row + column * step.a.stride] : 0;
        if (column <= row)
            triangle[packed_column(column) + row] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < step.columns)
        triangle[packed_column(row) + row] = 1 / triangle[packed_column(row) + row];
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* A work-group takes 16 rows, and each work-item every eighth column of one. */
INLINE void solve(__global const real *a, __global real *c, const struct step step,
                  __local struct solve_memory *shared)
{
    const int own = get_local_id(0) % SOLVE_ROWS, lane = get_local_id(0) / SOLVE_ROWS;
    const int row = get_group_id(0) * SOLVE_ROWS + own, start = step.c.offset + row;
    real held[SOLVE_HELD];
#pragma unroll
    for (int p = 0; p < SOLVE_HELD; p++) {
        const int column = lane + SOLVE_LANES * p;
        held[p] = row < step.rows && column < step.columns ? c[start + column * step.c.stride] : 0;
    }
    load_triangle(a, step, shared->triangle);

    real next = held[0];
    for (int j = 0; j < step.columns; j++) {
        __local const real *l = shared->triangle + packed_column(j);
        if (lane == j % SOLVE_LANES) {
            const real x = next * l[j];
            shared->solved[j & 1][own] = x;
            if (row < step.rows)
                c[start + j * step.c.stride] = x;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        /* Columns up to j are already stored, so what this does to them is of no account. */
        const real x = shared->solved[j & 1][own];
#pragma unroll
        for (int p = 0; p < SOLVE_HELD; p++) {
            const int column = lane + SOLVE_LANES * p;
            held[p] -= x * l[column];
            next = column == j + 1 ? held[p] : next;
        }
    }
}

/* ---- Update: c = c - a b' ---- */

/* A work-group makes 64 x 64 of c, and a work-item 4 x 8 of that, through slices of a and b that
 * are 16 deep. Neighbouring work-items take neighbouring rows, in global and in local memory. */
#define SLICE 16
#define ITEM_ROWS 4
#define ITEM_COLUMNS 8
#define ROW_LANES (BLOCK / ITEM_ROWS)
#define LOADS (SLICE * BLOCK / GROUP)

struct update_memory {
    real a[SLICE * BLOCK], b[SLICE * BLOCK];
};

/* Reads a work-item's share of the slice that begins at column k. Zeros pad the edges. */
INLINE void fetch_slice(__global const real *matrix, struct view view, int first_row, int rows,
                        int k, int depth, real share[LOADS])
{
    const int row = first_row + get_local_id(0) % BLOCK;
#pragma unroll
    for (int p = 0; p < LOADS; p++) {
        const int column = k + get_local_id(0) / BLOCK + p * (GROUP / BLOCK);
        share[p] =
            row < rows && column < depth ? matrix[view.offset + row + column * view.stride] : 0;
    }
}

INLINE void multiply_slices(__local const struct update_memory *shared,
                            real sum[ITEM_COLUMNS][ITEM_ROWS])
{
    __local const real *a = shared->a + get_local_id(0) % ROW_LANES;
    __local const real *b = shared->b + get_local_id(0) / ROW_LANES * ITEM_COLUMNS;
#pragma unroll 4
    for (int k = 0; k < SLICE; k++)
#pragma unroll
        for (int j = 0; j < ITEM_COLUMNS; j++)
#pragma unroll
            for (int i = 0; i < ITEM_ROWS; i++)
                sum[j][i] += a[k * BLOCK + i * ROW_LANES] * b[k * BLOCK + j];
}

INLINE void update(__global const real *a, __global const real *b, __global real *c,
                   const struct step step, __local struct update_memory *shared)
{
    const int first_row = get_group_id(0) * BLOCK, first_column = get_group_id(1) * BLOCK;
    const int depth = step.lower_only && first_column > first_row ? 0 : step.depth;
    real sum[ITEM_COLUMNS][ITEM_ROWS] = {{0}};
    real a_share[LOADS], b_share[LOADS];
    fetch_slice(a, step.a, first_row, step.rows, 0, depth, a_share);
    fetch_slice(b, step.b, first_column, step.columns, 0, depth, b_share);
    for (int k = 0; k < depth; k += SLICE) {
#pragma unroll
        for (int p = 0; p < LOADS; p++) {
            shared->a[get_local_id(0) + p * GROUP] = a_share[p];
            shared->b[get_local_id(0) + p * GROUP] = b_share[p];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        /* The next slice is on its way while this one is multiplied. */
        fetch_slice(a, step.a, first_row, step.rows, k + SLICE, depth, a_share);
        fetch_slice(b, step.b, first_column, step.columns, k + SLICE, depth, b_share);
        multiply_slices(shared, sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int j = 0; j < ITEM_COLUMNS; j++) {
        const int column = first_column + get_local_id(0) / ROW_LANES * ITEM_COLUMNS + j;
        const int first = first_row + get_local_id(0) % ROW_LANES;
        const int start = step.c.offset + first + column * step.c.stride;
        /* All of a column's loads go before its stores, so that they wait together. */
        bool exists[ITEM_ROWS];
        real old[ITEM_ROWS];
#pragma unroll
        for (int i = 0; i < ITEM_ROWS; i++) {
            const int row = first + i * ROW_LANES;
            exists[i] =
                row < step.rows && column < step.columns && (!step.lower_only || row >= column);
            old[i] = exists[i] ? c[start + i * ROW_LANES] : 0;
        }
#pragma unroll
        for (int i = 0; i < ITEM_ROWS; i++)
            if (exists[i])
                c[start + i * ROW_LANES] = old[i] - sum[j][i];
    }
}

/* ---- The steps on each codelet's buffers ---- */

KERNEL void potrf_factor(__global real *a, const struct step step)
{
    __local real shared[2 * BLOCK];
    factor(a, step, shared);
}

KERNEL void potrf_solve(__global real *a, const struct step step)
{
    __local struct solve_memory shared;
    solve(a, a, step, &shared);
}

KERNEL void potrf_update(__global real *a, const struct step step)
{
    __local struct update_memory shared __attribute__((aligned(16)));
    update(a, a, a, step, &shared);
}

KERNEL void trsm_solve(__global const real *l, __global real *b, const struct step step)
{
    __local struct solve_memory shared;
    solve(l, b, step, &shared);
}

KERNEL void trsm_update(__global const real *l, __global real *b, const struct step step)
{
    __local struct update_memory shared __attribute__((aligned(16)));
    update(b, l, b, step, &shared);
}

KERNEL void syrk_update(__global const real *a, __global real *c, const struct step step)
{
    __local struct update_memory shared __attribute__((aligned(16)));
    update(a, a, c, step, &shared);
}
