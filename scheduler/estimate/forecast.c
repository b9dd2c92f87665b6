/* Rates here are microseconds for a unit of work, and 0 means unknown. */
#include "scheduler/estimate/forecast.h"

#include "scheduler/estimate/constants.h"
#include "scheduler/estimate/fit.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIT_POINTS = 64
};
/* Priors look at the latest classes only, so that their cost does not grow with the program. */
enum {
    PRIOR_CLASSES = 32
};

static double lower_known(double a, double b)
{
    return a && (!b || a < b) ? a : b;
}

/* The cell of the fastest implementation with at least `samples` samples, or NULL. */
static const struct incr_cell *fastest_cell(const struct incr_class *class, int device,
                                            uint32_t samples)
{
    const struct incr_cell *fastest = NULL;
    for (int i = 0; i < class->codelet->implementations; i++) {
        const struct incr_cell *cell = incr_cell_of(class, device, i);
        if (cell->rate.samples >= samples && (!fastest || cell->rate.mean < fastest->rate.mean))
            fastest = cell;
    }
    return fastest;
}

/* An accelerator's first call may compile or load its kernel, so it takes two to be believed,
 * until devices of its kind have shown that their first calls are like the rest. */
static bool may_warm_up(const struct incr_machine *machine, int device)
{
    if (!machine->devices[device].accelerator)
        return false;
    int warm_ups = 0, steady_starts = 0;
    for (int d = 0; d < machine->device_count; d++)
        if (machine->devices[d].kind == machine->devices[device].kind) {
            warm_ups += machine->devices[d].warm_ups;
            steady_starts += machine->devices[d].steady_starts;
        }
    return warm_ups || !steady_starts;
}

static const struct incr_cell *trusted_cell(const struct incr_knowledge *knowledge,
                                            const struct incr_class *class, int device)
{
    if (!may_warm_up(&knowledge->machine, device))
        return fastest_cell(class, device, 1);
    /* A second call that is much faster than the first may not be the end of the fall. */
    const struct incr_cell *cell = fastest_cell(class, device, 2);
    return cell && cell->rate.weight == 1 && cell->rate.samples < WARM_UP_SAMPLES ? NULL : cell;
}

double incr_codelet_time_us(const struct incr_knowledge *knowledge,
                            const struct incr_codelet *codelet, int device, enum incr_unit unit,
                            double work)
{
    struct incr_point points[FIT_POINTS];
    size_t count = 0;
    for (const struct incr_class *class = codelet->classes; class && count < FIT_POINTS;
         class = class->next) {
        const struct incr_cell *cell = trusted_cell(knowledge, class, device);
        if (!cell || class->unit != unit)
            continue;
        const double mean_work = cell->work / cell->tasks;
        /* Sizes near the one asked about count most. */
        const double weight = sqrt(cell->rate.weight) / (1 + fabs(log2(mean_work / work)));
        points[count++] = (struct incr_point){mean_work, mean_work * cell->rate.mean, weight};
    }
    if (!count)
        return 0;
    const struct incr_fit fit = incr_fit_points(points, count, 1);
    return incr_fit_time(&fit, work);
}

/* The best trusted rate for the class among the cores, or among the accelerators. */
static double side_rate(const struct incr_knowledge *knowledge, const struct incr_class *class,
                        bool accelerator)
{
    double rate = 0;
    for (int d = 0; d < knowledge->machine.device_count; d++) {
        const struct incr_cell *cell = trusted_cell(knowledge, class, d);
        if (cell && knowledge->machine.devices[d].accelerator == accelerator)
            rate = lower_known(rate, cell->rate.mean);
    }
    return rate;
}

/* From the same codelet: this device's other sizes, or else the best device of its kind. */
static double borrowed_rate(const struct incr_knowledge *knowledge, const struct incr_class *class,
                            int device)
{
    const struct incr_device *devices = knowledge->machine.devices;
    double time_us =
        incr_codelet_time_us(knowledge, class->codelet, device, class->unit, class->work);
    if (time_us)
        return time_us / class->work;
    for (int d = 0; d < knowledge->machine.device_count; d++)
        if (d != device && devices[d].kind == devices[device].kind)
            time_us = lower_known(time_us, incr_codelet_time_us(knowledge, class->codelet, d,
                                                                class->unit, class->work));
    return time_us / class->work;
}

/* The work of the codelet's first task. A blind guess is for that one, and scales from there. */
static double first_work(const struct incr_class *class)
{
    double work = class->work;
    for (const struct incr_class *older = class->next; older; older = older->next)
        if (older->unit == class->unit)
            work = older->work;
    return work;
}

/* Whether a device of that kind was measured on the codelet at a size near the class's. Far from
 * any, the fit may be mistaking a fixed cost for work. */
static bool has_neighbour(const struct incr_knowledge *knowledge, const struct incr_class *class,
                          int device)
{
    const struct incr_device *devices = knowledge->machine.devices;
    for (const struct incr_class *other = class->codelet->classes; other; other = other->next)
        for (int d = 0;
             abs(other->bin - class->bin) <= NEAR_BINS && d < knowledge->machine.device_count; d++)
            if (devices[d].kind == devices[device].kind && trusted_cell(knowledge, other, d))
                return true;
    return false;
}

/* What other classes say about one side of the machine. */
struct experience {
    double us_per_flop; /* the best that it has done */
    double ratio;       /* its time over the other side's, in geometric mean */
};

static struct experience experience_of(const struct incr_knowledge *knowledge, bool accelerator)
{
    struct experience experience = {0};
    double log_ratios = 0;
    int pairs = 0;
    for (int i = knowledge->class_count; i-- > 0 && i >= knowledge->class_count - PRIOR_CLASSES;) {
        const struct incr_class *class = knowledge->classes[i];
        const double own = side_rate(knowledge, class, accelerator);
        const double other = side_rate(knowledge, class, !accelerator);
        if (class->unit == INCR_UNIT_FLOPS)
            experience.us_per_flop = lower_known(experience.us_per_flop, own);
        if (own && other) {
            log_ratios += log(own / other);
            pairs++;
        }
    }
    experience.ratio = pairs ? exp(log_ratios / pairs) : 0;
    return experience;
}

/* The forecast for a device that has no trusted sample of the class. */
static void fill_prior(const struct incr_knowledge *knowledge, const struct incr_class *class,
                       int device, struct incr_forecast *forecast)
{
    forecast->basis = INCR_BASIS_BORROWED;
    forecast->doubt = BORROWED_DOUBT;
    if ((forecast->us_per_work = borrowed_rate(knowledge, class, device))) {
        if (!has_neighbour(knowledge, class, device))
            forecast->basis = INCR_BASIS_GUESS;
        return;
    }

    const bool accelerator = knowledge->machine.devices[device].accelerator;
    const bool flops = class->unit == INCR_UNIT_FLOPS;
    const struct experience experience = experience_of(knowledge, accelerator);
    if (flops && (forecast->us_per_work = experience.us_per_flop)) {
        if (accelerator) /* their speed varies far more from kernel to kernel than a core's */
            forecast->basis = INCR_BASIS_GUESS;
        return;
    }

    forecast->basis = INCR_BASIS_GUESS;
    const double usual_ratio = accelerator ? 1 / GUESS_SPEEDUP : GUESS_SPEEDUP;
    const double by_ratio = side_rate(knowledge, class, !accelerator) *
                            (experience.ratio ? experience.ratio : usual_ratio);
    const double core_guess =
        flops ? 1 / GUESS_CORE_FLOPS_PER_US : GUESS_TASK_US * GUESS_SPEEDUP / first_work(class);
    if (accelerator) {
        forecast->us_per_work = by_ratio ? by_ratio : core_guess / GUESS_SPEEDUP;
    } else if (flops) {
        /* If no accelerator has come near that guess either, flops are not what bounds the work. */
        const double accelerated = experience_of(knowledge, true).us_per_flop;
        forecast->us_per_work = accelerated > core_guess ? fmax(by_ratio, core_guess) : core_guess;
    } else {
        forecast->us_per_work = by_ratio ? by_ratio : core_guess;
        forecast->doubt = GUESS_DOUBT;
    }
}

void incr_forecast_update(const struct incr_knowledge *knowledge, struct incr_class *class,
                          int device)
{
    struct incr_forecast *forecast = &class->forecasts[device];
    const struct incr_cell *cell = trusted_cell(knowledge, class, device);
    class->version++;
    if (cell) {
        forecast->basis = INCR_BASIS_MEASURED;
        forecast->us_per_work = cell->rate.mean;
        forecast->doubt = 1 + MEASURED_DOUBT_SPREADS * cell->rate.spread;
        forecast->implementation = cell - incr_cell_of(class, device, 0);
        return;
    }
    fill_prior(knowledge, class, device, forecast);
    forecast->us_per_work = fmax(forecast->us_per_work, forecast->overdue_us_per_work);
    /* A first call is an upper bound, and no more than that. */
    if ((cell = fastest_cell(class, device, 1)))
        forecast->us_per_work = fmin(forecast->us_per_work, cell->rate.mean);
}

const struct incr_forecast *incr_forecasts_of(const struct incr_knowledge *knowledge,
                                              struct incr_class *class)
{
    if (class->epoch != knowledge->epoch) {
        class->epoch = knowledge->epoch;
        for (int d = 0; d < knowledge->machine.device_count; d++)
            if (!fastest_cell(class, d, WARM_UP_SAMPLES))
                incr_forecast_update(knowledge, class, d);
    }
    return class->forecasts;
}

void incr_forecast_raise(struct incr_class *class, int device, double us_per_work)
{
    struct incr_forecast *forecast = &class->forecasts[device];
    if (us_per_work <= forecast->us_per_work)
        return;
    forecast->us_per_work = forecast->overdue_us_per_work = us_per_work;
    class->version++;
}

double incr_forecast_hope(const struct incr_knowledge *knowledge, const struct incr_class *class,
                          int device)
{
    const struct incr_device *devices = knowledge->machine.devices;
    double hope = 0;
    for (int d = 0; d < knowledge->machine.device_count; d++) {
        const struct incr_cell *cell = fastest_cell(class, d, 1);
        if (cell && devices[d].kind == devices[device].kind)
            hope = lower_known(hope, d == device ? cell->rate.lowest : cell->rate.mean);
    }
    return hope;
}
