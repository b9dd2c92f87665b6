#include "codelets/kit/loop/size/outlook.h"

#include <math.h>

double incr_backlog_us(const struct incr_lane *lane, double now_us)
{
    double started_us = now_us, expected_us = 0;
    for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++) {
        if (lane->slots[slot].is_busy) {
            started_us = fmin(started_us, fmax(lane->slots[slot].issued_us, lane->done_us));
            expected_us += lane->slots[slot].expected_us;
        }
    }
    /* Work that is overdue is expected to be as late again. */
    return fabs(started_us + expected_us - now_us);
}

bool incr_takes_free_units(const struct incr_sizer *sizer, const struct incr_lane *lane)
{
    return !lane->is_away && lane->waiting.units == 0 &&
           (!sizer->is_agreed || lane->share.units >= lane->room_units);
}

double incr_planning_cost_us(const struct incr_sizer *sizer, const struct incr_lane *lane)
{
    return incr_takes_free_units(sizer, lane) ? incr_timing_unit_us(&lane->timing) : 0;
}

double incr_others_speed(const struct incr_sizer *sizer, const struct incr_lane *without)
{
    double speed = 0;
    for (int w = 0; w < sizer->lane_count; w++) {
        const double cost_us = incr_planning_cost_us(sizer, &sizer->lanes[w]);
        if (&sizer->lanes[w] != without && cost_us > 0)
            speed += 1 / cost_us;
    }
    return speed;
}

/* Solves sum((horizon - backlog) / cost) = free units, over the workers that are free before
 * `limit_us`. */
static double level_us(const struct incr_sizer *sizer, const struct incr_lane *without,
                       double now_us, double limit_us)
{
    double speed = 0, units = (double)sizer->free.units;
    for (int w = 0; w < sizer->lane_count; w++) {
        const struct incr_lane *lane = &sizer->lanes[w];
        const double cost_us = incr_planning_cost_us(sizer, lane);
        const double backlog_us = incr_backlog_us(lane, now_us);
        if (lane != without && cost_us > 0 && backlog_us <= limit_us) {
            speed += 1 / cost_us;
            units += backlog_us / cost_us;
        }
    }
    return speed > 0 ? units / speed : INFINITY;
}

double incr_horizon_us(const struct incr_sizer *sizer, const struct incr_lane *without,
                       double now_us)
{
    double horizon_us = INFINITY;
    for (;;) {
        const double lower_us = level_us(sizer, without, now_us, horizon_us);
        if (lower_us >= horizon_us)
            return horizon_us;
        horizon_us = lower_us;
    }
}

bool incr_others_can_finish(const struct incr_sizer *sizer, const struct incr_lane *without,
                            double now_us, double time_us)
{
    double units = 0;
    for (int w = 0; w < sizer->lane_count; w++) {
        const struct incr_lane *lane = &sizer->lanes[w];
        const double cost_us = incr_planning_cost_us(sizer, lane);
        const double spare_us = time_us - incr_backlog_us(lane, now_us);
        if (lane != without && cost_us > 0 && spare_us >= lane->timing.floor_us)
            units += floor(spare_us / cost_us);
    }
    return units >= (double)sizer->free.units;
}
