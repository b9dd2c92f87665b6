/* The private symbols, in the version node INCR_PRIVATE: the kit reads live estimates through them.
 * They may change in any release. */
#ifndef INCR_STARPU_SPEED_H
#define INCR_STARPU_SPEED_H

#include "scheduler/starpu/load.h"

#include <starpu.h>

/* The time that the policy expects `codelet` to take on `worker` for a task of `work`: its flops,
 * or else its model's size_base, or else the bytes of its operands, as the codelet's tasks gave
 * them. Transfers are not included. Returns 0 if the device has no trusted sample of the codelet,
 * or if another policy is running. Never call it from a scheduling hook. */
INCR_EXPORT double incr_private_speed(const struct starpu_codelet *codelet, int worker,
                                      double work);

/* The time that the policy expects a copy between two memory nodes to take, or -1 if another policy
 * is running. */
INCR_EXPORT double incr_private_transfer_us(int from, int to, double bytes);

#endif
