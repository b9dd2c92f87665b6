/* How each kind of device pins main memory. */
#ifndef INCR_KIT_PINNED_H
#define INCR_KIT_PINNED_H

#include <stdbool.h>
#include <stddef.h>

/* CUDA pins whole pages of the program's own memory. */
bool incr_cuda_pin(void *memory, size_t size_bytes);
void incr_cuda_unpin(void *memory);

/* So does NVIDIA's OpenCL. Returns NULL for any other. */
struct incr_mapping *incr_opencl_pin(void *memory, size_t size_bytes);

/* Any OpenCL gives memory of its own, in `*memory`. Returns NULL if there is no device, or no room
 * beside the `pinned_bytes` that are pinned already. */
struct incr_mapping *incr_opencl_map(size_t size_bytes, size_t pinned_bytes, void **memory);
void incr_opencl_unmap(struct incr_mapping *mapping);

#endif
