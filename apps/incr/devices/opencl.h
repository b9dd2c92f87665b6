/* Every OpenCL device of the machine, and why StarPU may have left it out. */
#ifndef INCR_DEVICES_OPENCL_H
#define INCR_DEVICES_OPENCL_H

#include <jansson.h>

/* Appends to `devices` and `problems`; docs/devices.md gives the fields. `workers` are StarPU's, or
 * NULL if it could not start. */
void incr_list_opencl(const json_t *workers, json_t *devices, json_t *problems);

void incr_add_problem(json_t *problems, json_t *cause, const char *fix);

#endif
