/* The team, on more CPU workers than the machine may have cores. */
#include "codelets/kit/loop/team.h"

#include "codelets/kit/loop/kernel.h"
#include "tests/unit/with_starpu.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    CORES = 4,
    MOST_UNITS = 100
};

struct tally {
    int runs[MOST_UNITS];
    atomic_int others_units, faults;
    atomic_bool is_busy[CORES];
    unsigned pause_us;
};

void incr_loop_introduce(const struct starpu_codelet *codelet)
{
    (void)codelet;
}

static void count(void *context, int member, struct incr_span span)
{
    struct tally *tally = context;
    tally->faults += atomic_exchange(&tally->is_busy[member], true) || span.units == 0 ||
                     (member == 0) != (starpu_worker_get_id() < 0);
    for (uint64_t unit = span.first; unit < span.first + span.units; unit++)
        tally->runs[unit]++;
    tally->others_units += member > 0 ? (int)span.units : 0;
    if (tally->pause_us)
        usleep(tally->pause_us);
    tally->is_busy[member] = false;
}

/* Returns the units that the caller did not run, or -1 if some did not run exactly once. */
static int run(int size, uint64_t units, uint64_t step_units, unsigned pause_us)
{
    struct tally tally = {.pause_us = pause_us};
    incr_team_run(&(struct incr_team_work){count, &tally, units, step_units, size, false});
    for (uint64_t unit = 0; unit < MOST_UNITS; unit++)
        tally.faults += tally.runs[unit] != (unit < units);
    return tally.faults ? -1 : tally.others_units;
}

static void *run_many(void *faults)
{
    unsigned seed = (unsigned)(uintptr_t)faults;
    for (int trial = 0; trial < 500; trial++)
        *(int *)faults += run(1 + rand_r(&seed) % CORES, 1 + rand_r(&seed) % MOST_UNITS,
                              1 + rand_r(&seed) % 9, trial % 50 == 0) < 0;
    return NULL;
}

static void each_unit_runs_once_whoever_calls_and_whoever_comes(void **state)
{
    int faults[2] = {0};
    pthread_t thread;
    (void)state;
    assert_int_equal(pthread_create(&thread, NULL, run_many, &faults[0]), 0);
    run_many(&faults[1]);
    pthread_join(thread, NULL);
    assert_int_equal(faults[0] + faults[1], 0);
}

static void members_take_part_and_then_leave(void **state)
{
    (void)state;
    int others_units = 0;
    for (int trial = 0; trial < 1000 && others_units == 0; trial++)
        others_units = run(CORES, MOST_UNITS, 1, 100);
    assert_true(others_units > 0);
    starpu_task_wait_for_all();
}

static atomic_int started, may_end;

static void hold(void *buffers[], void *arg)
{
    (void)buffers, (void)arg;
    for (started++; !may_end;)
        usleep(100);
}

static void members_make_way_for_other_tasks_and_are_not_waited_for(void **state)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {hold}};
    (void)state;
    assert_true(run(CORES, MOST_UNITS, 1, 10) >= 0);
    for (int task = 0; task < CORES; task++)
        assert_int_equal(starpu_task_insert(&codelet, 0), 0);
    while (started < CORES)
        assert_true(run(CORES, MOST_UNITS, 1, 0) >= 0);
    assert_int_equal(run(CORES, MOST_UNITS, 1, 0), 0);
    may_end = true;
    starpu_task_wait_for_all();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_unit_runs_once_whoever_calls_and_whoever_comes),
        cmocka_unit_test(members_take_part_and_then_leave),
        cmocka_unit_test(members_make_way_for_other_tasks_and_are_not_waited_for),
    };
    setenv("STARPU_NCPU", "4", 1);
    setenv("STARPU_NOPENCL", "0", 1);
    setenv("STARPU_HOSTNAME", "team", 1);
    unsetenv("STARPU_OPENCL_ON_CPUS");
    return cmocka_run_group_tests(tests, start_starpu, stop_starpu);
}
