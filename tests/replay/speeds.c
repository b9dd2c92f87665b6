#include "tests/replay/speeds.h"

static bool is_first_on_worker(const struct replay *replay, const struct replay_task *task)
{
    for (const struct replay_task *other = replay->tasks;
         other < replay->tasks + replay->task_count; other++)
        if (other->end_us && other->worker == task->worker && other->codelet == task->codelet)
            return false;
    return true;
}

static double cost_us(const struct replay *replay, const struct replay_task *task, double now_us)
{
    const struct replay_speeds *speeds = replay->context;
    const bool on_gpu = replay_device_of(replay, task) == GPU;
    double time_us = (on_gpu ? speeds->gpu_us : speeds->core_us)[task->codelet];
    time_us *= task->cost ? task->cost : 1;
    if (speeds->spell.workers >> task->worker & 1 && now_us >= speeds->spell.from_us &&
        now_us < speeds->spell.to_us)
        time_us *= speeds->spell.factor;
    return time_us + (on_gpu && speeds->warm_up_us && is_first_on_worker(replay, task)
                          ? speeds->warm_up_us
                          : 0);
}

struct replay *replay_machine(const struct replay_speeds *speeds)
{
    struct replay *replay = replay_create(cost_us, speeds);
    replay->wont_use = true;
    replay_cores(replay, speeds->cores);
    if (speeds->gpu_us[0])
        replay_accelerator(replay, false);
    return replay;
}

void replay_rounds(struct replay *replay, int tiles, double bytes, int passes,
                   struct replay_task model)
{
    const int first = replay->datum_count;
    for (int tile = 0; tile < tiles; tile++)
        replay_datum(replay, bytes);
    for (int i = 0; i < tiles * passes; i++) {
        struct replay_task task = model;
        task.after_barrier &= i && i % tiles == 0;
        task.after_gate &= i && i % tiles == 0;
        task.operands[0] = (struct replay_operand){.datum = first + i % tiles, .writes = true};
        replay_submit(replay, task);
    }
}

double replay_finish(struct replay *replay)
{
    const double time_us = replay_run(replay);
    replay_destroy(replay);
    return time_us;
}
