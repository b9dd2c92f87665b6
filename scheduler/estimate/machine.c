#include "scheduler/estimate/machine.h"

#include "scheduler/estimate/constants.h"

#include <math.h>

int incr_machine_add_device(struct incr_machine *machine, int kind, int node, bool accelerator)
{
    machine->devices[machine->device_count] =
        (struct incr_device){.kind = kind, .model = kind, .node = node, .accelerator = accelerator};
    if (node >= machine->node_count)
        machine->node_count = node + 1;
    machine->nodes[node].remote = accelerator && node != 0;
    machine->nodes[node].device = machine->device_count;
    machine->remote_nodes |= machine->nodes[node].remote ? INCR_BIT(node) : 0;
    machine->core_nodes |= accelerator ? 0 : INCR_BIT(node);
    *(accelerator ? &machine->accelerators : &machine->cores) |= INCR_BIT(machine->device_count);
    return machine->device_count++;
}

int incr_machine_add_worker(struct incr_machine *machine, int device)
{
    if (!machine->devices[device].workers++)
        machine->devices[device].first_worker = machine->worker_count;
    machine->workers[machine->worker_count] = (struct incr_worker){.device = device, .pace = 1};
    return machine->worker_count++;
}

void incr_transfer_observe(struct incr_machine *machine, int node, double ratio)
{
    if (!machine->nodes[node].remote || !(ratio > 0))
        return;
    struct incr_correction *seen = &machine->nodes[node].correction;
    ratio *= seen->factor ? seen->factor : 1;
    float lowest = ratio, highest = ratio;
    seen->ratios[seen->samples++ % INCR_TRANSFER_MEMORY] = ratio;
    for (uint32_t i = 0; i < INCR_TRANSFER_MEMORY && i < seen->samples; i++) {
        lowest = fminf(lowest, seen->ratios[i]);
        highest = fmaxf(highest, seen->ratios[i]);
    }
    /* One sample may be a warm-up, and the first few compete for the bus, so bad news takes more
     * of them than good news. */
    if (seen->samples >= (lowest > 1 ? SLOW_LINK_SAMPLES : 2))
        seen->factor = fmaxf(lowest, fminf(1, highest));
}

void incr_worker_observe(struct incr_machine *machine, int number, double ratio, double spread)
{
    struct incr_worker *worker = &machine->workers[number];
    int *slow_workers = &machine->devices[worker->device].slow_workers;
    *slow_workers -= worker->pace > 1;
    /* One spike must not set a core apart, so a sample pulls no harder than a doubling. */
    const double pull = fmax(-M_LN2, fmin(log(ratio) - worker->lag, M_LN2));
    worker->samples += worker->samples < SHORT_MEMORY;
    worker->lag += pull / fmax(worker->samples, 3);
    worker->pace = worker->lag > fmax(log(SLOW_CORE_RATIO), spread) ? expf(worker->lag) : 1;
    *slow_workers += worker->pace > 1;
}
