#include "codelets/kit/loop/size/way.h"

#include "codelets/kit/loop/size/split.h"

#include <math.h>
#include <string.h>

/* Tasks cost a run about 100 us. In a longer run than this, they are worth having: they follow
 * uneven items, and show in reports. */
static const double BRIEF_US = 10e3;
/* A run this many times longer or shorter is other work, of which nothing is known. */
static const double OTHER_WORK = 4;
/* A way that was never taken may be this many times quicker than it looks. */
static const double UNTRIED_HOPE = 2;
/* A choice takes up to a microsecond, so it is not made again sooner than this. */
static const double CHOICE_US = 100;
/* A way is judged on this many runs, after one in which the data moves. */
enum {
    SAMPLES = 2
};

int incr_way_device(const struct incr_sizer *sizer, int way)
{
    return way <= sizer->device_count ? way - 1 : -1;
}

/* 0 for a way that is no team, or is beyond the last. */
static int team_size(const struct incr_sizer *sizer, int way)
{
    const int cores = sizer->lane_count - sizer->device_count,
              power = way - 1 - sizer->device_count;
    const int size = power >= 0 && power < INCR_MAX_TEAMS ? 1 << power : 0;
    return size >= 2 * cores ? 0 : size < cores ? size : cores;
}

static int way_count(const struct incr_sizer *sizer)
{
    int ways = 1 + sizer->device_count;
    while (team_size(sizer, ways))
        ways++;
    return ways;
}

/* A way that was never taken is expected to cost nothing but its computing. Infinite if unknown. */
static double expected_us(const struct incr_sizer *loop, int way)
{
    if (loop->ways_us[way].samples || way == INCR_TOGETHER)
        return loop->ways_us[way].samples ? loop->ways_us[way].mean : INFINITY;
    const int device = incr_way_device(loop, way), cores = team_size(loop, way);
    const double alone_us = loop->alone_us[cores ? loop->device_count : device].mean;
    return alone_us > 0 ? alone_us / (cores ? fmin(cores, (double)loop->units) : 1) : INFINITY;
}

struct incr_shortcut incr_sizer_shortcut(const struct incr_sizer *sizer)
{
    const int way = sizer->accord->way, device = incr_way_device(sizer, way);
    const double time_us = expected_us(sizer, way);
    return (struct incr_shortcut){team_size(sizer, way), time_us < BRIEF_US ? device : -1, time_us};
}

struct prospect {
    double time_us, hoped_us; /* of a run, over the loops that have not ceased to run */
    double move_us;
};

static struct prospect prospect_of(const struct incr_sizer *sizer, int way, int ways)
{
    const struct incr_accord *accord = sizer->accord;
    const int device = incr_way_device(sizer, way);
    uint64_t shares[INCR_MAX_DEVICES];
    for (int d = 0; d < sizer->device_count; d++)
        shares[d] = way == INCR_TOGETHER ? accord->shares[d] : d == device ? accord->rooms[d] : 0;
    struct prospect all = {.move_us = incr_split_move_us(sizer, shares)};
    bool is_open = device < 0 || shares[device] == 0 || shares[device] == sizer->units;
    double weight = 0;
    INCR_EACH_PEER (loop, sizer) {
        if (loop->weight < sizer->weight / 100)
            continue;
        const struct incr_average *known = &loop->ways_us[way];
        const double time_us = expected_us(loop, way);
        is_open &= !team_size(sizer, way) || fmax(time_us, expected_us(loop, ways - 1)) < BRIEF_US;
        weight += loop->weight;
        all.time_us += loop->weight * time_us;
        all.hoped_us += loop->weight * (known->samples ? known->lowest : time_us / UNTRIED_HOPE);
    }
    all.time_us = is_open ? all.time_us / weight : INFINITY;
    all.hoped_us /= weight;
    return all;
}

void incr_way_take(struct incr_sizer *sizer, int way)
{
    struct incr_accord *accord = sizer->accord;
    accord->last_way = accord->way;
    accord->way = way;
    accord->losses_us[way] = 0;
    INCR_EACH_PEER (loop, sizer)
        loop->way_runs = loop->way_samples = loop->long_runs = 0;
}

/* The ways share the one budget for probes. One odd time may be a stall, and the next run tells. */
void incr_way_choose(struct incr_sizer *sizer)
{
    struct incr_accord *accord = sizer->accord;
    const struct incr_average *own_us = &sizer->ways_us[accord->way];
    if (sizer->way_samples < SAMPLES || own_us->outliers == 1 ||
        (sizer->way_samples > SAMPLES && sizer->age_us < sizer->chosen_us + CHOICE_US))
        return;
    sizer->chosen_us = sizer->age_us;
    const int ways = way_count(sizer);
    struct prospect all[INCR_MAX_WAYS];
    int best = accord->way, loops = 0;
    for (int way = 0; way < ways; way++)
        all[way] = prospect_of(sizer, way, ways);
    for (int way = 0; way < ways; way++)
        best = all[way].time_us < all[best].time_us ? way : best;
    const double present_us = all[accord->way].time_us;
    if (incr_share_move_pays(present_us, all[best].time_us, own_us->spread / sqrt(own_us->weight),
                             all[best].move_us, incr_share_runs_to_come((double)accord->runs))) {
        incr_way_take(sizer, best);
        return;
    }
    INCR_EACH_PEER (loop, sizer)
        loops++;
    for (int way = 0; way < ways && isfinite(present_us); way++) {
        const double runs_us = (1 + SAMPLES) * loops * fmax(all[way].time_us - present_us, 0);
        const double cost_us = fmax(runs_us + all[way].move_us, accord->losses_us[way]) +
                               all[way].move_us + present_us;
        if (way != accord->way &&
            incr_absence_ends(&accord->absences[way], fmax(1 - all[way].hoped_us / present_us, 0),
                              (ways - 1) * cost_us)) {
            incr_way_take(sizer, way);
            return;
        }
    }
}

/* Returns whether the work is still what it was. The better of the first samples counts. */
static bool learn(struct incr_sizer *sizer, double run_us)
{
    struct incr_average *average = &sizer->ways_us[sizer->accord->way];
    const double before_us = average->mean;
    if (++sizer->way_samples <= SAMPLES) {
        incr_average_restart(average, sizer->way_samples > 1 ? fmin(run_us, before_us) : run_us);
        return true;
    }
    return incr_average_add(average, run_us) != INCR_SAMPLE_CHANGE ||
           fabs(log(run_us / before_us)) < log(OTHER_WORK);
}

void incr_way_learn(struct incr_sizer *sizer, double run_us, bool is_agreed)
{
    struct incr_accord *accord = sizer->accord;
    for (int way = way_count(sizer); way-- > 0;)
        incr_absence_note(&accord->absences[way], way == accord->way, run_us);
    if (accord->last_way != accord->way && isfinite(expected_us(sizer, accord->last_way)))
        accord->losses_us[accord->way] += run_us - expected_us(sizer, accord->last_way);

    /* A team must not wait for a second sample: on long work it may be hundreds of times slower. */
    bool is_same_work = !team_size(sizer, accord->way) ||
                        run_us < fmax(BRIEF_US, OTHER_WORK * expected_us(sizer, accord->way));
    if (!is_same_work && !sizer->ways_us[accord->way].samples) {
        /* On a first visit, a stall or else a wrong guess: then no team is brief. */
        if (++sizer->long_runs == SAMPLES) {
            incr_average_restart(&sizer->ways_us[way_count(sizer) - 1], run_us);
            incr_way_take(sizer, INCR_TOGETHER);
        }
        return;
    }
    if (sizer->way_runs++ > 0 && !sizer->has_moved && is_agreed)
        is_same_work &= learn(sizer, run_us);
    if (!is_same_work) {
        memset(sizer->ways_us, 0, sizeof sizer->ways_us);
        memset(sizer->alone_us, 0, sizeof sizer->alone_us);
        incr_way_take(sizer, INCR_TOGETHER);
    }
}
