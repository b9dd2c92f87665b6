/* Describing a replay's machine and program, and reading its results. */
#include "tests/replay/replay.h"

#include <stdlib.h>

enum {
    KIND_CPU,
    KIND_GPU
};

/* Doubles the array's room whenever `count` is a power of two. */
static void *grow(void *array, int count, size_t item_bytes)
{
    if (count & (count - 1))
        return array;
    void *grown = realloc(array, (2 * count + 1) * item_bytes);
    if (!grown)
        abort();
    return grown;
}

struct replay *replay_create(replay_cost *cost_us, const void *context)
{
    struct replay *replay = malloc(sizeof *replay);
    if (!replay)
        abort();
    *replay = (struct replay){.knowledge = incr_knowledge_create(),
                              .cost_us = cost_us,
                              .context = context,
                              .bus_bytes_per_us = 6000};
    replay_datum(replay, 0); /* so that real ones count from 1 */
    return replay;
}

void replay_destroy(struct replay *replay)
{
    incr_knowledge_destroy(replay->knowledge);
    free(replay->tasks);
    free(replay->datum_bytes);
    free(replay);
}

int replay_cores(struct replay *replay, int count)
{
    const int device = incr_machine_add_device(&replay->knowledge->machine, KIND_CPU, 0, false);
    replay->knowledge->machine.devices[device].core_kind = device;
    while (count--)
        incr_machine_add_worker(&replay->knowledge->machine, device);
    return device;
}

int replay_accelerator(struct replay *replay, bool shares_memory)
{
    struct incr_machine *machine = &replay->knowledge->machine;
    const int node = shares_memory ? 0 : machine->node_count + !machine->node_count;
    const int device = incr_machine_add_device(machine, KIND_GPU, node, true);
    incr_machine_add_worker(machine, device);
    return device;
}

int replay_datum(struct replay *replay, double bytes)
{
    replay->datum_bytes = grow(replay->datum_bytes, replay->datum_count, sizeof bytes);
    replay->datum_bytes[replay->datum_count] = bytes;
    return replay->datum_count++;
}

void replay_submit(struct replay *replay, struct replay_task task)
{
    replay->tasks = grow(replay->tasks, replay->task_count, sizeof task);
    replay->tasks[replay->task_count++] = task;
}

int replay_device_of(const struct replay *replay, const struct replay_task *task)
{
    return replay->knowledge->machine.workers[task->worker].device;
}

int replay_tasks_on(const struct replay *replay, int device)
{
    int count = 0;
    for (int i = 0; i < replay->task_count; i++)
        count += replay_device_of(replay, &replay->tasks[i]) == device;
    return count;
}

/* SplitMix64 */
double replay_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return (double)((bits ^ bits >> 31) >> 11) / 0x1p53;
}
