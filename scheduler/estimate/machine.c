#include "scheduler/estimate/machine.h"

#include "scheduler/estimate/constants.h"

#include <math.h>

int incr_machine_add_device(struct incr_machine *machine, int kind, int node, bool accelerator)
{
    machine->devices[machine->device_count] =
        (struct incr_device){.kind = kind, .node = node, .accelerator = accelerator};
    if (node >= machine->node_count)
        machine->node_count = node + 1;
    machine->nodes[node].remote = accelerator && node != 0;
    return machine->device_count++;
}

int incr_machine_add_worker(struct incr_machine *machine, int device)
{
    machine->devices[device].workers++;
    machine->workers[machine->worker_count] = (struct incr_worker){.device = device, .pace = 1};
    return machine->worker_count++;
}

/* Copies out of a device mostly happen where no task waits for them and nothing times them, so
 * they share the correction of the copies in. One sample may be a warm-up, and the first
 * few compete for the bus, so bad news takes more of them than good news. */
static double correction(const struct incr_machine *machine, int from, int to)
{
    const struct incr_correction *seen =
        &machine->nodes[machine->nodes[to].remote ? to : from].correction;
    return seen->samples < (seen->factor > 1 ? SLOW_LINK_SAMPLES : 2) ? 1 : seen->factor;
}

double incr_transfer_us(const struct incr_machine *machine, int from, int to, double bytes)
{
    const struct incr_link *link = &machine->links[from][to];
    return link->latency_us + bytes * link->us_per_byte * correction(machine, from, to);
}

void incr_transfer_observe(struct incr_machine *machine, int node, double ratio)
{
    if (!machine->nodes[node].remote || !(ratio > 0))
        return;
    struct incr_correction *seen = &machine->nodes[node].correction;
    ratio *= correction(machine, node, node);
    float lowest = ratio, highest = ratio;
    seen->ratios[seen->samples++ % INCR_TRANSFER_MEMORY] = ratio;
    for (uint32_t i = 0; i < INCR_TRANSFER_MEMORY && i < seen->samples; i++) {
        lowest = fminf(lowest, seen->ratios[i]);
        highest = fmaxf(highest, seen->ratios[i]);
    }
    seen->factor = fmaxf(lowest, fminf(1, highest));
}

void incr_worker_observe(struct incr_worker *worker, double ratio, double spread)
{
    /* One spike must not set a core apart, so a sample pulls no harder than a doubling. */
    const double pull = fmax(-M_LN2, fmin(log(ratio) - worker->lag, M_LN2));
    worker->samples += worker->samples < SHORT_MEMORY;
    worker->lag += pull / fmax(worker->samples, 3);
    worker->pace = worker->lag > fmax(log(SLOW_CORE_RATIO), spread) ? expf(worker->lag) : 1;
}
