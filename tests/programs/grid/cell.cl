/* The update of one cell, which is OpenCL C, C and CUDA. To get the function, an includer defines
 * `real`, GLOBAL, and CELL as its head.
 *
 * It weighs each neighbour and field differently, and adds terms in the cell's place and the step,
 * so that no mix-up cancels out. */
#ifndef INCR_TESTS_GRID_CELL_CL
#define INCR_TESTS_GRID_CELL_CL
enum {
    WAVE,
    SLOPE,
    HEAT,
    FLOW,
    MASK,
    FIELDS
};

struct rule {
    int halo, halo_z, corners;
    float gain; /* changes between steps */
};

struct fields {
#ifdef __OPENCL_VERSION__
#define CELL void update_cell
#define GLOBAL __global
    __global const void *in[FIELDS];
    __global void *out[FIELDS];
#else
    const void *in[FIELDS];
    void *out[FIELDS];
#endif
};
#endif

#ifdef CELL
#define IN(field) ((GLOBAL const real *)fields->in[field])
#define OUT(field) ((GLOBAL real *)fields->out[field])
CELL(const struct fields *fields, const struct incr_grid_box *box, struct rule rule, long x, long y,
     long z)
{
    const long i = box->start + x + y * box->stride[1] + z * box->stride[2];
    real sum = box->first[0] + x + 3 * (box->first[1] + y) + 7 * (box->first[2] + z) + box->step;
    real weight = 0, total = 0;
    for (int c = -rule.halo_z; c <= rule.halo_z; c++)
        for (int b = -rule.halo; b <= rule.halo; b++)
            for (int a = -rule.halo; a <= rule.halo; a++)
                if (rule.corners || !a + !b + !c >= 2) {
                    const long near = i + a + b * box->stride[1] + c * box->stride[2];
                    total += ++weight;
                    sum += weight * (IN(WAVE)[near] + IN(SLOPE)[near] / 2 - IN(FLOW)[near] / 4);
                }
    OUT(WAVE)[i] = rule.gain * sum / total - OUT(WAVE)[i] / 3;
    OUT(FLOW)[i] = sum / total / 5 + IN(HEAT)[i] / 7;
    OUT(HEAT)[i] = IN(HEAT)[i] / 2 + IN(MASK)[i] * IN(WAVE)[i] / 16;
}
#endif

#ifdef __OPENCL_VERSION__
__kernel void stencil(__global const real *wave, __global real *next_wave,
                      __global const real *slope, __global const real *heat,
                      __global real *next_heat, __global const real *flow, __global real *next_flow,
                      __global const real *mask, struct incr_grid_box box, struct rule rule)
{
    const long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    const struct fields fields = {{wave, slope, heat, flow, mask},
                                  {next_wave, 0, next_heat, next_flow, 0}};
    if (x < box.count[0] && y < box.count[1] && z < box.count[2])
        update_cell(&fields, &box, rule, x, y, z);
}
#endif
