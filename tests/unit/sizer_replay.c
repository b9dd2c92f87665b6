#include "tests/unit/sizer_replay.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum stage {
    ABSENT,
    SEND,
    COMPUTE,
    FETCH,
    STAGES
};

enum {
    MAX_PIECES = 1 << 16,
    LATENCY_US = 10
};

struct flight {
    struct incr_order order;
    enum stage stage;
    int sequence;
    double left_us[STAGES];
    double compute_us;
};

struct run {
    struct replay *replay;
    struct flight flights[MAX_WORKERS][INCR_DEVICE_DEPTH];
    struct incr_span *pieces;
    struct outcome outcome;
    struct incr_span reaches[MAX_WORKERS], kept[MAX_WORKERS];
    double done_us[MAX_WORKERS];
    int orders;
};

struct replay replay_start(const struct machine *machine)
{
    struct incr_traits traits[MAX_WORKERS];
    for (int w = 0; w < machine->count; w++) {
        const struct model *model = &machine->models[w];
        traits[w] = model->traits;
        traits[w].latency_us = LATENCY_US;
        traits[w].trip_us = model->room_units ? 0 : model->send_us + model->fetch_us;
        traits[w].move_us = model->room_units ? model->send_us : 0;
    }
    struct incr_sizer *sizer = incr_sizer_create(machine->units, traits, machine->count);
    for (int w = 0; w < machine->count && traits[w].is_device; w++)
        incr_sizer_set_room(sizer, w, machine->models[w].room_units);
    return (struct replay){*machine, sizer, .seed = 1};
}

static uint64_t units_outside(struct incr_span span, struct incr_span other)
{
    const double common =
        fmin((double)(span.first + span.units), (double)(other.first + other.units)) -
        fmax((double)span.first, (double)other.first);
    return span.units - (uint64_t)fmax(common, 0);
}

static double noise(struct replay *replay)
{
    return 1 + replay->machine.noise * (2.0 * rand_r(&replay->seed) / RAND_MAX - 1);
}

static double compute_us(struct replay *replay, const struct incr_order *order)
{
    const struct machine *machine = &replay->machine;
    const struct model *model = &machine->models[order->worker];
    const double units = (double)order->span.units, all = (double)machine->units;
    const double from = (double)order->span.first / all;
    double weight = 1;
    if (machine->weight_up_to)
        weight =
            (machine->weight_up_to(from + units / all) - machine->weight_up_to(from)) * all / units;
    double time_us = fmax(units, model->filling_units) * weight * model->cost_us + model->cold_us;
    time_us += replay->has_launched[order->worker] ? 0 : model->first_launch_us;
    replay->has_launched[order->worker] = true;
    return model->launch_us + time_us * noise(replay);
}

static void start(struct run *run, const struct incr_order *order)
{
    const struct model *model = &run->replay->machine.models[order->worker];
    const uint64_t units = order->span.units;
    struct flight *flight = &run->flights[order->worker][order->slot];
    assert_int_equal(flight->stage, ABSENT);
    assert_in_range(units, 1, model->traits.max_units);
    *flight = (struct flight){*order, SEND, run->orders++, {0}, 0};
    flight->left_us[COMPUTE] = compute_us(run->replay, order);
    if (order->is_kept) {
        assert_int_equal(units_outside(order->span, run->reaches[order->worker]), 0);
        run->kept[order->worker].first = order->span.first - run->kept[order->worker].units;
        run->kept[order->worker].units += units;
        assert_in_range(run->kept[order->worker].units, 1, model->room_units);
    } else {
        flight->left_us[SEND] = model->allocation_us;
        flight->left_us[FETCH] = (double)units * model->fetch_us;
    }
    const uint64_t sent =
        order->is_kept ? units_outside(order->span, run->replay->held[order->worker]) : units;
    flight->left_us[SEND] += (double)sent * model->send_us;
    run->outcome.moved_units += model->traits.is_device ? sent : 0;
    assert_true(run->outcome.pieces < MAX_PIECES);
    run->pieces[run->outcome.pieces++] = order->span;
    run->outcome.units[order->worker] += units;
}

static bool is_computing(const struct run *run, bool on_device)
{
    for (int w = 0; w < run->replay->machine.count; w++)
        for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++)
            if (run->flights[w][slot].stage == COMPUTE &&
                run->replay->machine.models[w].traits.is_device == on_device)
                return true;
    return false;
}

/* How fast the flight's present stage goes: 0 if it waits for an earlier one. */
static double progress(const struct run *run, const struct flight *flight)
{
    const struct machine *machine = &run->replay->machine;
    const int worker = flight->order.worker;
    if (flight->stage == ABSENT)
        return 0;
    for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++) {
        const struct flight *other = &run->flights[worker][slot];
        if (other->stage == flight->stage && other->sequence < flight->sequence)
            return 0;
    }
    if (flight->stage != COMPUTE)
        return 1;
    const bool is_device = machine->models[worker].traits.is_device;
    double rate = 1;
    if (machine->device_share > 0 && is_computing(run, !is_device))
        rate = is_device ? machine->device_share : machine->core_share;
    if (machine->slowdown > 0 && worker == 0 && run->replay->now_us >= machine->change_us)
        rate /= machine->slowdown;
    return rate;
}

/* Moves time on to the end of the next stage, and returns whose it is. */
static struct flight *advance(struct run *run)
{
    struct flight *flights = &run->flights[0][0], *next = NULL;
    const int count = run->replay->machine.count * INCR_DEVICE_DEPTH;
    double rates[MAX_WORKERS * INCR_DEVICE_DEPTH], step_us = INFINITY;
    for (int i = 0; i < count; i++) {
        rates[i] = progress(run, &flights[i]);
        if (rates[i] > 0 && flights[i].left_us[flights[i].stage] / rates[i] < step_us) {
            next = &flights[i];
            step_us = next->left_us[next->stage] / rates[i];
        }
    }
    for (int i = 0; next && i < count; i++) {
        flights[i].left_us[flights[i].stage] -= rates[i] * step_us;
        flights[i].compute_us += flights[i].stage == COMPUTE && rates[i] > 0 ? step_us : 0;
    }
    run->replay->now_us += step_us;
    return next;
}

static int compare_spans(const void *a, const void *b)
{
    const struct incr_span *left = a, *right = b;
    return (left->first > right->first) - (left->first < right->first);
}

static void assert_each_unit_ran_once(const struct run *run)
{
    qsort(run->pieces, (size_t)run->outcome.pieces, sizeof *run->pieces, compare_spans);
    uint64_t end = 0;
    for (int i = 0; i < run->outcome.pieces; i++) {
        assert_int_equal(run->pieces[i].first, end);
        end += run->pieces[i].units;
    }
    assert_int_equal(end, run->replay->machine.units);
}

static void start_orders(struct run *run)
{
    for (struct incr_order order; incr_sizer_next(run->replay->sizer, run->replay->now_us, &order);)
        start(run, &order);
}

/* Brings home what has left a device's share, and what crosses between parties. */
static void exchange(struct run *run)
{
    struct replay *replay = run->replay;
    double time_us = 0;
    for (int w = 0; w < replay->machine.count && replay->machine.models[w].traits.is_device; w++) {
        const struct incr_span share = incr_sizer_share(replay->sizer, w);
        const uint64_t units = units_outside(replay->held[w], share);
        run->reaches[w] = incr_sizer_reach(replay->sizer, w);
        run->outcome.moved_units += units;
        time_us += (double)units * replay->machine.models[w].fetch_us;
        if (share.units > 0 && share.units < replay->machine.units)
            time_us += replay->machine.crossing_us;
    }
    replay->now_us += time_us;
}

/* The caller's own launch, or its team, which ends together but for what each member adds. */
static bool take_shortcut(struct run *run)
{
    struct replay *replay = run->replay;
    const struct machine *machine = &replay->machine;
    const struct incr_shortcut shortcut = incr_sizer_shortcut(replay->sizer);
    const int worker = shortcut.team_size ? machine->count - 1 : shortcut.device;
    if (worker < 0 || (!shortcut.team_size && machine->models[worker].room_units < machine->units))
        return false;
    const struct model *model = &machine->models[worker];
    const struct incr_span all = {0, machine->units};
    if (shortcut.team_size) {
        replay->now_us += all.units * model->cost_us * noise(replay) / shortcut.team_size +
                          machine->member_us * (shortcut.team_size - 1);
    } else {
        const double time_us = compute_us(replay, &(struct incr_order){worker, .span = all});
        const bool is_slowed = machine->slowdown > 0 && worker == 0;
        const uint64_t sent = units_outside(all, replay->held[worker]);
        replay->now_us += time_us * (is_slowed ? machine->slowdown : 1) + sent * model->send_us;
        run->outcome.moved_units += sent;
        run->kept[worker] = all;
    }
    run->outcome.team_size = shortcut.team_size;
    run->outcome.units[worker] = machine->units;
    return true;
}

static void follow_orders(struct run *run, double began_us)
{
    struct replay *replay = run->replay;
    start_orders(run);
    for (struct flight *flight; !incr_sizer_has_ended(replay->sizer) && (flight = advance(run));) {
        if (++flight->stage < STAGES)
            continue;
        flight->stage = ABSENT;
        run->done_us[flight->order.worker] = replay->now_us - began_us;
        const struct model *model = &replay->machine.models[flight->order.worker];
        const double task_us = model->traits.is_device ? 0 : model->launch_us;
        incr_sizer_done(replay->sizer, &flight->order, flight->compute_us - task_us,
                        replay->now_us);
        start_orders(run);
    }
    assert_true(incr_sizer_has_ended(replay->sizer));
    assert_each_unit_ran_once(run);
    replay->now_us += replay->machine.waking_us;
}

struct outcome replay_run(struct replay *replay)
{
    static struct incr_span pieces[MAX_PIECES];
    struct run run = {.replay = replay, .pieces = pieces};
    const double began_us = replay->now_us;
    exchange(&run);
    incr_sizer_begin(replay->sizer, replay->now_us);
    if (!take_shortcut(&run))
        follow_orders(&run, began_us);
    incr_sizer_end(replay->sizer, replay->now_us - began_us);
    memcpy(replay->held, run.kept, sizeof run.kept);

    run.outcome.time_us = run.outcome.first_idle_us = replay->now_us - began_us;
    run.outcome.calibration_us = incr_sizer_calibration_us(replay->sizer);
    for (int w = 0; w < replay->machine.count; w++)
        if (run.outcome.units[w] > 0)
            run.outcome.first_idle_us = fmin(run.outcome.first_idle_us, run.done_us[w]);
    return run.outcome;
}
