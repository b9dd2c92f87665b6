/* How long the planner's calls take in a replay, which is how long the policy holds its lock.
 * Exits with 1 if a target is missed. */
#include "tests/replay/cholesky.h"
#include "tests/replay/speeds.h"

#include <math.h>
#include <stdio.h>

enum {
    REPEATS = 3,
    MILLION_BLOCKS = 181 /* a Cholesky graph of this side has a million tasks */
};

static const struct replay_speeds SPEEDS = {.core_us = {17800, 48700, 27300, 39000},
                                            .gpu_us = {600, 250, 57, 55}};

static double cost_us(const struct replay *replay, const struct replay_task *task, double now_us)
{
    (void)now_us;
    return (replay_device_of(replay, task) == CORES ? SPEEDS.core_us
                                                    : SPEEDS.gpu_us)[task->codelet];
}

/* The least of a few runs, since the system interrupts any of them. */
static struct replay_calls measure(int cores, int gpus, int blocks)
{
    struct replay_calls least = {.deciding_us = INFINITY, .longest_us = INFINITY};
    for (int i = 0; i < REPEATS; i++) {
        struct replay *replay = replay_create(cost_us, NULL);
        replay_cores(replay, cores);
        for (int gpu = 0; gpu < gpus; gpu++)
            replay_accelerator(replay, false);
        replay->bus_bytes_per_us = 50e3;
        replay->host_bytes_per_us = gpus * 100e3;
        replay->peer_bytes_per_us = 300e3;
        replay->timed = true;
        replay_cholesky(replay, blocks, 1024);
        replay_run(replay);
        least.deciding_us =
            fmin(least.deciding_us, replay->calls.deciding_us / replay->calls.decisions);
        least.longest_us = fmin(least.longest_us, replay->calls.longest_us);
        replay_destroy(replay);
    }
    printf("%d cores, %d GPUs, %d blocks: %.2f us a decision, %.0f us the longest call\n", cores,
           gpus, blocks, least.deciding_us, least.longest_us);
    return least;
}

static bool judge(const char *name, double figure, double target)
{
    printf("  %s %s: %.3f <= %g\n", figure <= target ? "met   " : "MISSED", name, figure, target);
    return figure <= target;
}

int main(void)
{
    const double small_us = measure(16, 1, 48).deciding_us;
    const bool scales = judge("a decision on the large machine over the small",
                              measure(256, 8, 48).deciding_us / small_us, 2);
    const bool bounded = judge("the longest call with a million tasks, in ms",
                               measure(16, 1, MILLION_BLOCKS).longest_us / 1e3, 1);
    return !(scales && bounded);
}
