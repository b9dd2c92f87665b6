#include "watch.h"

#include <stdlib.h>

static struct starpu_sched_policy policy;
static struct watched **started;
static size_t start_count, alive_bytes, peak_bytes;
static double began_us;

static double now_us(void)
{
    return starpu_timing_now() - began_us;
}

void watch_create(struct value *value)
{
    if (value->alive)
        return;
    value->alive = true;
    alive_bytes += value->bytes;
    peak_bytes = STARPU_MAX(peak_bytes, alive_bytes);
}

static void free_if_unused(struct value *value)
{
    if (value->alive && value->dropped && !value->users) {
        value->alive = false;
        alive_bytes -= value->bytes;
    }
}

void watch_drop(struct value *value)
{
    value->dropped = true;
    free_if_unused(value);
}

static int see_ready(struct starpu_task *task)
{
    struct watched *watched = task->prologue_callback_pop_arg; /* StarPU's own tasks have none */
    if (watched) {
        watched->ready_us = now_us();
        watched->starts_when_ready = start_count;
    }
    return policy.push_task(task);
}

static void see_start(struct starpu_task *task, unsigned context)
{
    struct watched *watched = task->prologue_callback_pop_arg;
    if (watched) {
        watched->start_us = now_us();
        watched->worker = starpu_worker_get_id();
        started[start_count++] = watched;
        for (int i = 0; i < watched->value_count; i++)
            watch_create(watched->values[i]);
    }
    if (policy.pre_exec_hook)
        policy.pre_exec_hook(task, context);
}

static void see_end(struct starpu_task *task, unsigned context)
{
    struct watched *watched = task->prologue_callback_pop_arg;
    if (watched) {
        watched->end_us = now_us();
        for (int i = 0; i < watched->value_count; i++) {
            watched->values[i]->users--;
            free_if_unused(watched->values[i]);
        }
    }
    if (policy.post_exec_hook)
        policy.post_exec_hook(task, context);
}

void watch_begin(size_t task_count)
{
    struct starpu_sched_policy *in_use = starpu_sched_ctx_get_sched_policy(0);
    policy = *in_use;
    in_use->push_task = see_ready;
    in_use->pre_exec_hook = see_start;
    in_use->post_exec_hook = see_end;
    started = calloc(task_count + 1, sizeof(struct watched *));
    if (!started)
        abort();
    began_us = starpu_timing_now();
}

/* The tasks of lower priority that started while this one was ready. */
static size_t overtakings(size_t position)
{
    const struct watched *task = started[position];
    size_t count = 0;
    for (size_t i = task->starts_when_ready; i < position; i++)
        count += started[i]->priority < task->priority;
    return count;
}

void watch_print_figures(void)
{
    double link_bytes = 0, disk_bytes = 0;
    for (int bus = 0; bus < starpu_bus_get_count(); bus++) {
        struct starpu_profiling_bus_info counts;
        starpu_bus_get_profiling_info(bus, &counts);
        const bool disk = starpu_node_get_kind(starpu_bus_get_src(bus)) == STARPU_DISK_RAM ||
                          starpu_node_get_kind(starpu_bus_get_dst(bus)) == STARPU_DISK_RAM;
        *(disk ? &disk_bytes : &link_bytes) += counts.transferred_bytes;
    }
    size_t most = 0, total = 0;
    for (size_t i = 0; i < start_count; i++) {
        const size_t count = overtakings(i);
        most = STARPU_MAX(most, count);
        total += count;
    }
    printf("ms=%.2f peak_mib=%.2f link_mib=%.2f disk_mib=%.2f overtaken_most=%zu "
           "overtaken_mean=%.2f workers=%u\n",
           now_us() / 1e3, peak_bytes / 0x1p20, link_bytes / 0x1p20, disk_bytes / 0x1p20, most,
           (double)total / STARPU_MAX(start_count, 1), starpu_worker_get_count());
}

void watch_write_timeline(FILE *file)
{
    fputs("task,codelet,priority,worker,ready_us,start_us,end_us,overtaken\n", file);
    for (size_t i = 0; i < start_count; i++) {
        const struct watched *task = started[i];
        const bool core = starpu_worker_get_type(task->worker) == STARPU_CPU_WORKER;
        fprintf(file, "%d,%s,%d,%s%d,%.0f,%.0f,%.0f,%zu\n", task->number, task->codelet,
                task->priority, core ? "cpu" : "gpu", starpu_worker_get_devid(task->worker),
                task->ready_us, task->start_us, task->end_us, overtakings(i));
    }
}
