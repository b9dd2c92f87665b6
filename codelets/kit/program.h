/* OpenCL source, built for one device. */
#ifndef INCR_KIT_PROGRAM_H
#define INCR_KIT_PROGRAM_H

#include <starpu_incremental.h>

struct incr_named_kernel {
    char *name;
    cl_kernel kernel;
};

struct incr_program {
    cl_program handle;
    struct incr_named_kernel *kernels;
    size_t kernel_count;
};

/* Fills a zeroed `program` for StarPU's device `devid`, through the cache. On failure, `*log` is
 * the compiler's log, to be released by free(), or NULL. Release `program` in either case. */
cl_int incr_program_build(struct incr_program *program, int devid, const char *source,
                          const char *options, char **log);

/* The kernel of that name, or NULL. */
cl_kernel incr_program_kernel(const struct incr_program *program, const char *name);

void incr_program_release(struct incr_program *program);

#endif
