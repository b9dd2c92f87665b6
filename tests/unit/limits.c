/* The planner's memory, and its fairness in runs that never end. */
#include "tests/replay/assertions.h"
#include "tests/replay/speeds.h"

#include <malloc.h>

enum {
    MILLION = 1000000,
    TABLE_BYTES = 16 << 20,
    TASK_BYTES = 768
};

static void do_nothing(void)
{
}

static bool succeed(void)
{
    return true;
}

static const struct incr_runtime ONE_THREAD = {
    .lock = do_nothing, .try_lock = succeed, .unlock = do_nothing};

static double allocated_bytes(void)
{
    const struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

struct bench {
    double bytes_before;
    struct replay *replay;
    struct incr_planner *planner;
    double now_us;
};

static struct bench open_bench(void)
{
    struct bench bench = {.bytes_before = allocated_bytes(), .replay = replay_create(NULL, NULL)};
    replay_cores(bench.replay, 1);
    for (int i = 0; i < 8; i++) /* they only make the tables wider */
        replay_accelerator(bench.replay, true);
    bench.planner = incr_planner_create(bench.replay->knowledge, &ONE_THREAD);
    incr_planner_set_member(bench.planner, 0, true, 0);
    return bench;
}

static void close_bench(struct bench *bench)
{
    incr_planner_destroy(bench->planner);
    replay_destroy(bench->replay);
}

/* A task of its own size, on its own data. */
static void push(struct bench *bench, uintptr_t number, uint64_t codelet)
{
    struct incr_task *task = incr_planner_draw(bench->planner, -1, 1);
    assert_non_null(task);
    task->user = (void *)number;
    task->sequence = number;
    task->ability = (struct incr_ability){.devices = 1, .implementations = {1}};
    task->signature = (struct incr_signature){
        .codelet_key = codelet, .implementations = 1, .work = number, .shape = number};
    task->uses[task->use_count++] = (struct incr_use){
        .data = (void *)number, .bytes = number, .order = INCR_ORDER_WRITE, .writes = true};
    incr_planner_submit(bench->planner, task, bench->now_us);
    incr_planner_push(bench->planner, -1, (struct incr_job){.user = task->user, .task = task}, 0,
                      bench->now_us);
}

static void run_one(struct bench *bench, double time_us)
{
    struct incr_task *task = incr_planner_pop(bench->planner, 0, false, bench->now_us).task;
    assert_non_null(task);
    incr_task_start(task, bench->now_us);
    incr_task_stop(task, bench->now_us += time_us);
    incr_planner_end(bench->planner, task, bench->now_us);
}

TEST(tables_are_bounded_whatever_the_sizes_and_codelets)
{
    struct bench bench = open_bench();
    for (uintptr_t i = 1; i <= MILLION; i++) {
        push(&bench, i, i % 3 ? 1 + i % 500 : i);
        run_one(&bench, i % 1000 ? 100 : -5000); /* and now and then the clock steps back */
    }
    assert_at_most(allocated_bytes() - bench.bytes_before, TABLE_BYTES);
    assert_in_range(bench.replay->knowledge->journal.count, 1, INCR_JOURNAL_CAPACITY);
    close_bench(&bench);
}

TEST(an_unfinished_task_is_small)
{
    struct bench bench = open_bench();
    for (uintptr_t i = 1; i <= MILLION; i++)
        push(&bench, i, 1);
    incr_planner_settle(bench.planner);
    assert_at_most(allocated_bytes() - bench.bytes_before, (double)TASK_BYTES * MILLION);
    close_bench(&bench);
}

TEST(a_steady_stream_starves_no_task)
{
    static const struct replay_speeds alone = {.cores = 1, .core_us = {1000, 1000}},
                                      hybrid = {.cores = 1,
                                                .core_us = {1000, 1000},
                                                .gpu_us = {500, 500}};
    const struct replay_speeds *const machines[] = {&alone, &hybrid};
    for (int m = 0; m < 2; m++) {
        struct replay *replay = replay_machine(machines[m]);
        replay->window = 50;
        replay_rounds(replay, 1, 64, 1, (struct replay_task){.codelet = 1});
        replay_rounds(replay, 4, 64, 1, (struct replay_task){0});
        for (int i = 0; i < 5000; i++)
            replay_submit(replay,
                          (struct replay_task){.operands = {{.datum = 2 + i % 4, .writes = true}}});
        replay_run(replay);
        assert_at_most(replay->tasks[0].start_us, replay->tasks[1000].start_us);
        replay_destroy(replay);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_are_bounded_whatever_the_sizes_and_codelets),
        cmocka_unit_test(an_unfinished_task_is_small),
        cmocka_unit_test(a_steady_stream_starves_no_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
