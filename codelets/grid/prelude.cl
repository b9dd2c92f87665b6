/* What comes before a grid's stencil, or a query, in the OpenCL source. */
#ifdef INCR_GRID_SINGLE
typedef float real;
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#endif

struct incr_grid_box {
    long first[3];
    long count[3];
    long stride[3];
    long start;
    long step;
};
