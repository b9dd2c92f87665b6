/* Compiled OpenCL programs on disk, in $XDG_CACHE_HOME/starpu-incremental/kernels. The cache only
 * saves time: a file that is missing, damaged or cannot be written is no error. */
#ifndef INCR_KIT_CACHE_H
#define INCR_KIT_CACHE_H

#include <starpu_incremental.h>
#include <stdint.h>

/* Whether a binary depends on these two texts alone, and on no file or clock. */
bool incr_cache_covers(const char *source, const char *options);

#ifdef STARPU_USE_OPENCL
/* Stands for all that a binary depends on: source, options, device and driver. */
uint64_t incr_cache_key(cl_device_id device, const char *source, const char *options);
#endif

/* The binary stored under `key`, to be released by free(), or NULL. */
unsigned char *incr_cache_load(uint64_t key, size_t *size_bytes);

/* Makes room by removing what was used longest ago. Several processes may store and load the same
 * key at once. */
void incr_cache_store(uint64_t key, const unsigned char *binary, size_t size_bytes);

#endif
