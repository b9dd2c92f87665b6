/* Where a task's buffer is on a device, and packed copies of pieces of partitioned data. */
#ifndef INCR_KIT_REGION_H
#define INCR_KIT_REGION_H

#include "codelets/kit/device.h"

enum {
    INCR_MAX_DIMENSIONS = 3
};

/* In a piece of a matrix or block, the gaps between rows and planes belong to other pieces. */
struct incr_region {
    uintptr_t address; /* for CUDA */
    uintptr_t memory;  /* for OpenCL, with the offset */
    size_t offset_bytes;
    size_t element_bytes;
    unsigned dimensions;               /* 0 for an interface that the kit does not know */
    size_t shape[INCR_MAX_DIMENSIONS]; /* in elements; 1 beyond `dimensions` */
    size_t row_pitch, plane_pitch;     /* in elements; 0 beyond `dimensions` */
};

/* `buffer` is one of those that StarPU passes to a codelet. */
struct incr_region incr_region_of(const void *buffer);

bool incr_region_is_empty(const struct incr_region *region);

/* A piece has its parent's pitches on a device that held the parent when it was partitioned, and
 * OpenCL cannot point into the parent's buffer. So that a kernel sees one layout wherever the
 * parent was, it gets a packed copy of such a piece. */
struct incr_packed {
    uintptr_t memory; /* 0 if no copy was made */
    union {
        struct starpu_variable_interface variable;
        struct starpu_vector_interface vector;
        struct starpu_matrix_interface matrix;
        struct starpu_block_interface block;
    } buffer;
};

/* Whether a kernel can take the buffer as it is. */
bool incr_is_packed(const struct incr_queue *queue, const void *buffer);

void incr_pack(const struct incr_queue *queue, const void *buffer, struct incr_packed *copy);

/* Frees the copy. If it was written, the piece first gets its own elements, and none of its gaps.
 */
void incr_unpack(const struct incr_queue *queue, const void *buffer, const struct incr_packed *copy,
                 bool is_written);

#endif
