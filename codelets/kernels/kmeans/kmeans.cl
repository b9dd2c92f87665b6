/* The k-means step on an OpenCL device. kmeans.h describes the buffers.
 *
 * A work-group scores GROUP points against all centres as a blocked matrix product: slices of
 * DEPTH dimensions go through local memory, and each work-item keeps the scores of ITEM_POINTS
 * points by ITEM_CENTRES centres in registers. The host chooses the blocking, and REAL_BYTES. */
#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#else
typedef float real;
#endif

#define GROUP 128
#define CENTRE_LANES ITEM_POINTS
#define POINT_LANES (GROUP / CENTRE_LANES)
#define GROUP_CENTRES (CENTRE_LANES * ITEM_CENTRES)
#define PANEL_WIDTH (64 / REAL_BYTES)
#define NO_LABEL (-1)

/* A real call would move the scores from registers to memory. */
#define INLINE __attribute__((always_inline))

/* A work-item's points and centres come in runs of 16 bytes, which it reads in one instruction. */
#define RUN (16 / REAL_BYTES)
#define NTH(n, lane, lanes) ((n) / RUN * RUN * (lanes) + (lane)*RUN + (n) % RUN)

struct shape {
    uint points, dimensions, clusters, real_bytes, limb_bits, replicas;
};

struct slices {
    real points[DEPTH][GROUP + RUN]; /* padded, since it is written by columns */
    real centres[DEPTH][GROUP_CENTRES];
};

struct candidates {
    real scores[CENTRE_LANES][GROUP];
    int centres[CENTRE_LANES][GROUP];
};

struct moves {
    uint points[GROUP];
    int from[GROUP];
    int to[GROUP];
};

/* One after the other, with a barrier between. */
union scratch {
    struct slices slices;
    struct candidates candidates;
    struct moves moves;
};

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
void add_to_total(__global long *total, long value)
{
    atom_add(total, value);
}
#else
void add_to_total(__global long *total, long value)
{
    __global uint *halves = (__global uint *)total;
    const uint low = (uint)value;
    const uint carry = atomic_add(&halves[0], low) + low < low;
    atomic_add(&halves[1], (uint)((ulong)value >> 32) + carry);
}
#endif

/* Row 0 is where the centre's score starts, and row j + 1 is minus its coordinate j. */
real model_at(__global const real *model, uint dimensions, uint centre, uint row)
{
    const size_t panel = centre / PANEL_WIDTH;
    return model[(1 + panel * (dimensions + 1) + row) * PANEL_WIDTH + centre % PANEL_WIDTH];
}

/* Neighbouring work-items read neighbouring addresses. What lies beyond the data reads as 0. */
INLINE void load_slices(__local struct slices *slices, __global const real *points, uint count,
                        __global const real *model, uint dimensions, uint first_centre,
                        uint first_j)
{
    const uint item = get_local_id(0);
#pragma unroll
    for (uint i = 0; i < DEPTH; i++) {
        const uint p = i * (GROUP / DEPTH) + item / DEPTH;
        const uint j = first_j + item % DEPTH;
        slices->points[item % DEPTH][p] =
            p < count && j < dimensions ? points[(size_t)p * dimensions + j] : 0;
    }
#pragma unroll
    for (uint i = 0; i < (DEPTH * GROUP_CENTRES + GROUP - 1) / GROUP; i++) {
        const uint c = item % GROUP_CENTRES;
        const uint row = i * (GROUP / GROUP_CENTRES) + item / GROUP_CENTRES;
        const uint j = first_j + row;
        if (row < DEPTH)
            slices->centres[row][c] =
                j < dimensions ? model_at(model, dimensions, first_centre + c, j + 1) : 0;
    }
}

/* The order of the operations is the CPU kernel's, so that the scores are the same. */
INLINE void multiply_slices(__local const struct slices *slices, bool is_direct,
                            real scores[ITEM_POINTS][ITEM_CENTRES])
{
    const uint centre_lane = get_local_id(0) % CENTRE_LANES;
    const uint point_lane = get_local_id(0) / CENTRE_LANES;
#pragma unroll 4
    for (uint j = 0; j < DEPTH; j++) {
        real centres[ITEM_CENTRES];
#pragma unroll
        for (uint c = 0; c < ITEM_CENTRES; c++)
            centres[c] = slices->centres[j][NTH(c, centre_lane, CENTRE_LANES)];
#pragma unroll
        for (uint p = 0; p < ITEM_POINTS; p++) {
            const real x = slices->points[j][NTH(p, point_lane, POINT_LANES)];
#pragma unroll
            for (uint c = 0; c < ITEM_CENTRES; c++)
                scores[p][c] = is_direct ? fma(x + centres[c], x + centres[c], scores[p][c])
                                         : fma(x, centres[c], scores[p][c]);
        }
    }
}

/* Each work-item offers the best of its centres for each of its points. */
INLINE void offer_candidates(__local struct candidates *candidates,
                             real scores[ITEM_POINTS][ITEM_CENTRES])
{
    const uint centre_lane = get_local_id(0) % CENTRE_LANES;
    const uint point_lane = get_local_id(0) / CENTRE_LANES;
#pragma unroll
    for (uint p = 0; p < ITEM_POINTS; p++) {
        real best_score = scores[p][0];
        int best = NTH(0, centre_lane, CENTRE_LANES);
#pragma unroll
        for (uint c = 1; c < ITEM_CENTRES; c++) {
            const bool is_better = scores[p][c] < best_score;
            best = is_better ? NTH(c, centre_lane, CENTRE_LANES) : best;
            best_score = is_better ? scores[p][c] : best_score;
        }
        /* The exclusive-or spreads the lanes of one point over the banks of local memory. */
        const uint slot = NTH(p, point_lane, POINT_LANES) ^ centre_lane;
        candidates->scores[centre_lane][slot] = best_score;
        candidates->centres[centre_lane][slot] = best;
    }
}

/* Returns the nearest centre of the work-item's own point: the first of equally near ones. */
INLINE int find_nearest(__local union scratch *scratch, __global const real *points, uint count,
                        __global const real *model, struct shape shape)
{
    const uint item = get_local_id(0);
    const bool is_direct = model[1] != 0;
    real best_score = INFINITY;
    int best = 0;
    for (uint first = 0; first < shape.clusters; first += GROUP_CENTRES) {
        real scores[ITEM_POINTS][ITEM_CENTRES];
#pragma unroll
        for (uint c = 0; c < ITEM_CENTRES; c++) {
            const uint centre = first + NTH(c, item % CENTRE_LANES, CENTRE_LANES);
            const real half_norm = model_at(model, shape.dimensions, centre, 0);
#pragma unroll
            for (uint p = 0; p < ITEM_POINTS; p++)
                scores[p][c] = half_norm;
        }
        for (uint j = 0; j < shape.dimensions; j += DEPTH) {
            load_slices(&scratch->slices, points, count, model, shape.dimensions, first, j);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (is_direct) /* a constant in each of the inlined loops */
                multiply_slices(&scratch->slices, true, scores);
            else
                multiply_slices(&scratch->slices, false, scores);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        offer_candidates(&scratch->candidates, scores);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint lane = 0; lane < CENTRE_LANES; lane++) {
            const real score = scratch->candidates.scores[lane][item ^ lane];
            const int centre = first + scratch->candidates.centres[lane][item ^ lane];
            const bool is_better = score < best_score || (score == best_score && centre < best);
            best = is_better ? centre : best;
            best_score = is_better ? score : best_score;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return best;
}

/* Adds column j of a point to a cluster's row. The column after the last is the cluster's size. */
void add_column(__global long *row, struct shape shape, uint j, real coordinate, long sign)
{
    if (j == shape.dimensions) {
        add_to_total(row + 2 * j, sign);
        return;
    }
    const real limb = (real)(1L << shape.limb_bits);
    const real high = rint(coordinate * limb);
    const real low = rint((coordinate * limb - high) * limb);
    add_to_total(row + j, sign * (long)high);
    if (low != 0)
        add_to_total(row + shape.dimensions + j, sign * (long)low);
}

/* The whole group shares out the columns of the points that moved. */
void apply_moves(__local const struct moves *moves, uint move_count, __global const real *points,
                 __global long *totals, struct shape shape)
{
    const uint columns = shape.dimensions + 1;
    const size_t row_length = 2 * shape.dimensions + 1;
    totals += get_group_id(0) % shape.replicas * (shape.clusters * row_length + 1);
    for (uint i = get_local_id(0); i < move_count * columns; i += GROUP) {
        const uint move = i / columns;
        const uint j = i % columns;
        const real x =
            j < shape.dimensions ? points[(size_t)moves->points[move] * shape.dimensions + j] : 0;
        if (moves->from[move] != NO_LABEL)
            add_column(totals + moves->from[move] * row_length, shape, j, x, -1);
        add_column(totals + moves->to[move] * row_length, shape, j, x, 1);
        if (i == 0)
            add_to_total(totals + shape.clusters * row_length, move_count);
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
kmeans_step(__global const real *restrict points, __global int *restrict labels,
            __global const real *restrict model, __global long *restrict totals, struct shape shape)
{
    __local union scratch scratch __attribute__((aligned(16)));
    __local uint move_count;
    if (shape.points == 0 || model[0] != 0)
        return;

    const uint item = get_local_id(0);
    const uint first = get_group_id(0) * GROUP;
    const uint count = min((uint)GROUP, shape.points - first);
    points += (size_t)first * shape.dimensions;
    labels += first;
    if (item == 0)
        move_count = 0;

    const int old_label = item < count ? labels[item] : NO_LABEL;
    const int label = find_nearest(&scratch, points, count, model, shape);
    if (item < count && label != old_label) {
        const uint move = atomic_inc(&move_count);
        scratch.moves.points[move] = item;
        scratch.moves.from[move] = old_label;
        scratch.moves.to[move] = label;
        labels[item] = label;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    apply_moves(&scratch.moves, move_count, points, totals, shape);
}
