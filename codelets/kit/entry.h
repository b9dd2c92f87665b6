/* The functions through which StarPU reaches a codelet of the kit on a device. */
#ifndef INCR_KIT_ENTRY_H
#define INCR_KIT_ENTRY_H

#include "codelets/kit/codelet.h"

/* Sets the device functions and `can_execute` of a codelet that some device can run.
 * Error: -ENOMEM. */
int incr_entry_open(struct incr_kit_codelet *kit);

/* Accepts a codelet that has no entry. */
void incr_entry_close(const struct incr_kit_codelet *kit);

#endif
