/* Where a task's buffer is on an OpenCL device, and copies of one that a kernel cannot point at. */
#ifndef INCR_KIT_REGION_H
#define INCR_KIT_REGION_H

#include <starpu_incremental.h>

enum {
    INCR_MAX_DIMENSIONS = 3
};

/* In a piece of a matrix or block, the gaps between rows and planes belong to other pieces. */
struct incr_region {
    cl_mem memory;
    size_t offset_bytes;
    size_t element_bytes;
    unsigned dimensions;               /* 0 for an interface that the kit does not know */
    size_t shape[INCR_MAX_DIMENSIONS]; /* in elements; 1 beyond `dimensions` */
    size_t row_pitch, plane_pitch;     /* in elements; 0 beyond `dimensions` */
};

/* `buffer` is one of those that StarPU passes to a codelet. */
struct incr_region incr_region_of(const void *buffer);

bool incr_region_is_empty(const struct incr_region *region);

/* Makes a buffer that starts with the region's first element, and has the same pitches. The caller
 * releases `*copy` if it is set, also after an error. */
cl_int incr_region_copy_out(cl_command_queue queue, const struct incr_region *region, cl_mem *copy);

/* Writes the region's own elements, and none of its gaps. */
cl_int incr_region_copy_back(cl_command_queue queue, const struct incr_region *region, cl_mem copy);

#endif
