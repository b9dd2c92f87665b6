/* StarPU's workers and memory nodes, as the estimates see them. */
#ifndef INCR_STARPU_HARDWARE_H
#define INCR_STARPU_HARDWARE_H

#include "scheduler/estimate/machine.h"
#include "scheduler/report/run.h"

/* Fills an empty machine. Workers and memory nodes keep StarPU's numbers. */
void incr_hardware_describe(struct incr_machine *machine);

void incr_hardware_label(const struct incr_machine *machine, int device, struct incr_label *label);

#endif
