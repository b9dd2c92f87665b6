/* The sweep with one system for each work-item. row.h comes before this text.
 *
 * Neighbouring systems are n values apart, so a work-group moves a chunk of rows at a time through
 * local memory, with neighbouring work-items on neighbouring addresses.
 *
 * It needs no work space. The way down keeps only the state at the end of each chunk, in that
 * chunk's part of x; the way up eliminates each chunk again from there. */

#define GROUP 64
#define CHUNK ((int)(64 / sizeof(real)))
/* Padding puts the same row of neighbouring systems in different banks. */
#define PITCH (CHUNK + 1)

struct shape {
    ulong count, n;
    uint cyclic, single_precision;
};

/* One work-group's part of the arrays. */
struct batch {
    __global const real *lower, *diagonal, *upper, *right;
    __global real *x;
    ulong n;
    int systems;
    bool cyclic;
};

struct chunk {
    real lower[GROUP * PITCH], diagonal[GROUP * PITCH], upper[GROUP * PITCH], right[GROUP * PITCH];
};

INLINE void load_chunk(const struct batch batch, ulong first, __local struct chunk *chunk)
{
    const int i = get_local_id(0) % CHUNK;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    /* Beyond the edges, values are read twice over: with no branch, the loads wait together. */
#pragma unroll 8
    for (int p = 0; p < CHUNK; p++) {
        const int system = get_local_id(0) / CHUNK + p * (GROUP / CHUNK);
        const ulong index = min(system, batch.systems - 1) * batch.n + min(first + i, batch.n - 1);
        chunk->lower[system * PITCH + i] = batch.lower[index];
        chunk->diagonal[system * PITCH + i] = batch.diagonal[index];
        chunk->upper[system * PITCH + i] = batch.upper[index];
        chunk->right[system * PITCH + i] = batch.right[index];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* The unknowns have taken the place of the right sides. */
INLINE void store_chunk(const struct batch batch, ulong first, __local const struct chunk *chunk)
{
    const int i = get_local_id(0) % CHUNK;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int system = get_local_id(0) / CHUNK; system < batch.systems; system += GROUP / CHUNK)
        if (first + i < batch.n)
            batch.x[system * batch.n + first + i] = chunk->right[system * PITCH + i];
}

INLINE struct row own_row(__local const struct chunk *chunk, int i)
{
    const int at = get_local_id(0) * PITCH + i;
    const struct row row = {chunk->lower[at], chunk->diagonal[at], chunk->upper[at],
                            chunk->right[at]};
    return row;
}

/* The rows of a chunk, leaving out a system's last. */
INLINE int inner_rows(const struct batch batch, ulong first)
{
    return (int)min((ulong)CHUNK, batch.n - 1 - first);
}

/* Where the state before row `first` is kept, or null. */
INLINE __global real *checkpoint(const struct batch batch, ulong first)
{
    const int system = get_local_id(0);
    return first > 0 && system < batch.systems ? batch.x + system * batch.n + first - CHUNK : 0;
}

/* Returns x[n-1]. */
INLINE real sweep_down(const struct batch batch, ulong chunks, __local struct chunk *chunk)
{
    struct reduced above = before_first_row(batch.cyclic);
    struct first_unknown x0 = start_first_unknown(batch.cyclic);
    for (ulong first = 0; first < chunks * CHUNK; first += CHUNK) {
        __global real *kept = checkpoint(batch, first);
        if (kept) {
            kept[0] = above.c;
            kept[1] = above.d;
            kept[2] = above.e;
        }
        load_chunk(batch, first, chunk);
        for (int i = 0; i < inner_rows(batch, first); i++) {
            above = eliminate(own_row(chunk, i), above, batch.cyclic);
            if (batch.cyclic)
                x0 = follow(x0, above);
        }
    }
    return last_unknown(own_row(chunk, (batch.n - 1) % CHUNK), above, x0, batch.n);
}

/* Solves a chunk, given the unknown below it, and returns its first. Meanwhile the reduced rows
 * take the places of the rows that they came from. */
INLINE real solve_chunk(const struct batch batch, ulong first, real below, real last,
                        __local struct chunk *chunk)
{
    const int rows = inner_rows(batch, first), own = get_local_id(0) * PITCH;
    __global const real *kept = checkpoint(batch, first);
    struct reduced above = before_first_row(batch.cyclic);
    if (kept) {
        above.c = kept[0];
        above.d = kept[1];
        above.e = kept[2];
    }
    for (int i = 0; i < rows; i++) {
        above = eliminate(own_row(chunk, i), above, batch.cyclic);
        chunk->upper[own + i] = above.c;
        chunk->right[own + i] = above.d;
        chunk->lower[own + i] = above.e;
    }
    chunk->right[own + rows] = below; /* x[n-1] in the last chunk, else in the padding */
    for (int i = rows - 1; i >= 0; i--) {
        const struct reduced reduced = {chunk->upper[own + i], chunk->right[own + i],
                                        chunk->lower[own + i]};
        below = substitute(reduced, below, last, batch.cyclic);
        chunk->right[own + i] = below;
    }
    return below;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
tridiag(__global const real *lower, __global const real *diagonal, __global const real *upper,
        __global const real *right, __global real *x, const struct shape shape)
{
    __local struct chunk chunk;
    const ulong system = get_group_id(0) * GROUP, start = system * shape.n;
    const struct batch batch = {lower + start,
                                diagonal + start,
                                upper + start,
                                right + start,
                                x + start,
                                shape.n,
                                (int)min((ulong)GROUP, shape.count - system),
                                shape.cyclic != 0};
    const ulong chunks = (shape.n + CHUNK - 1) / CHUNK;
    const real last = sweep_down(batch, chunks, &chunk);
    real below = last;
    for (ulong k = chunks; k > 0; k--) {
        load_chunk(batch, (k - 1) * CHUNK, &chunk);
        below = solve_chunk(batch, (k - 1) * CHUNK, below, last, &chunk);
        store_chunk(batch, (k - 1) * CHUNK, &chunk);
    }
}
