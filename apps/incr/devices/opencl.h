/* Every OpenCL device of the machine, and whether StarPU will use it in this environment. */
#ifndef INCR_DEVICES_OPENCL_H
#define INCR_DEVICES_OPENCL_H

#include "apps/common/folders.h"

#include <jansson.h>

/* Appends to both lists. docs/devices.md gives the fields. */
void incr_list_opencl(json_t *devices, json_t *problems);

/* The value of one of StarPU's numeric variables, or -1 if it is not set. */
long incr_starpu_setting(const char *variable);

/* Takes over the fault. Returns false, and adds nothing, if it has no cause. */
bool incr_add_folder_problem(json_t *problems, struct incr_folder_fault fault);

#endif
