/* What this machine has, and what StarPU makes of it. */
#ifndef INCR_DEVICES_INVENTORY_H
#define INCR_DEVICES_INVENTORY_H

#include <stdbool.h>

void incr_print_inventory(bool json);

#endif
