#include "scheduler/starpu/speed.h"

#include "scheduler/estimate/forecast.h"
#include "scheduler/starpu/context.h"
#include "scheduler/starpu/describe.h"

double incr_private_speed(const struct starpu_codelet *codelet, int worker, double work)
{
    if (!incr_contexts_are_open() || worker < 0 || !(work > 0))
        return 0;
    double time_us = 0;
    incr_lock();
    const struct incr_knowledge *knowledge = incr_knowledge();
    const struct incr_codelet *known =
        knowledge ? incr_codelet_find(knowledge, incr_codelet_key(codelet)) : NULL;
    if (known && known->classes && worker < knowledge->machine.worker_count) {
        const struct incr_worker *self = &knowledge->machine.workers[worker];
        time_us = self->pace *
                  incr_codelet_time_us(knowledge, known, self->device, known->classes->unit, work);
    }
    incr_unlock();
    return time_us;
}

double incr_private_transfer_us(int from, int to, double bytes)
{
    if (!incr_contexts_are_open())
        return -1;
    incr_lock();
    const struct incr_knowledge *knowledge = incr_knowledge();
    const double time_us = knowledge ? incr_transfer_us(&knowledge->machine, from % INCR_MAX_NODES,
                                                        to % INCR_MAX_NODES, bytes)
                                     : -1;
    incr_unlock();
    return time_us;
}
