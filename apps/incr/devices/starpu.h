/* StarPU's own choice of devices. `incr` does not link StarPU, and finds it through the policy. */
#ifndef INCR_DEVICES_STARPU_H
#define INCR_DEVICES_STARPU_H

#include <jansson.h>

/* Starts StarPU for the rest of the process, which it may abort. Returns its workers, each with
 * `kind`, `name`, `model` and `memory_bytes`. */
json_t *incr_starpu_workers(const char *policy_library);

/* StarPU's number for a cl_device_id, or -1. */
int incr_starpu_opencl_number(const void *device);

#endif
