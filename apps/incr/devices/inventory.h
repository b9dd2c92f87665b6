/* What this machine has, and what StarPU will make of it. StarPU is not started. */
#ifndef INCR_DEVICES_INVENTORY_H
#define INCR_DEVICES_INVENTORY_H

#include <jansson.h>

/* A new object with `cpu`, `opencl` and `problems`. */
json_t *incr_inventory(void);

void incr_inventory_print(const json_t *inventory);

#endif
