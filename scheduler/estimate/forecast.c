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
 * until devices of its model have shown that their first calls are like the rest. */
static bool may_warm_up(const struct incr_machine *machine, int device)
{
    if (!machine->devices[device].accelerator)
        return false;
    int warm_ups = 0, steady_starts = 0;
    for (int d = 0; d < machine->device_count; d++)
        if (machine->devices[d].model == machine->devices[device].model) {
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

/* The sizes that the device has measured. Those near `work`, unless it is 0, count most. */
static size_t gather_points(const struct incr_knowledge *knowledge,
                            const struct incr_codelet *codelet, int device, enum incr_unit unit,
                            double work, struct incr_point *points)
{
    size_t count = 0;
    for (const struct incr_class *class = codelet->classes; class && count < FIT_POINTS;
         class = class->next) {
        const struct incr_cell *cell = trusted_cell(knowledge, class, device);
        if (!cell || class->unit != unit)
            continue;
        const double mean_work = cell->work / cell->tasks;
        const double octaves = work ? fabs(log2(mean_work / work)) : 0;
        points[count++] = (struct incr_point){mean_work, mean_work * cell->rate.mean,
                                              sqrt(cell->rate.weight) / (1 + octaves)};
    }
    return count;
}

double incr_codelet_time_us(const struct incr_knowledge *knowledge,
                            const struct incr_codelet *codelet, int device, enum incr_unit unit,
                            double work)
{
    struct incr_point points[FIT_POINTS];
    const size_t count = gather_points(knowledge, codelet, device, unit, work, points);
    if (!count)
        return 0;
    const struct incr_fit fit = incr_fit_points(points, count, 1);
    return incr_fit_time(&fit, work);
}

static uint64_t octave_bit(double work)
{
    return UINT64_C(1) << (int)fmin(log2(work), 63);
}

static const struct incr_size_model *size_model(const struct incr_knowledge *knowledge,
                                                struct incr_codelet *codelet, int device)
{
    struct incr_size_model *model = &codelet->sizes[device];
    const uint64_t epoch = 2 * codelet->epoch.number + 1 + may_warm_up(&knowledge->machine, device);
    if (model->epoch == epoch)
        return model;
    struct incr_point points[FIT_POINTS];
    const size_t count = gather_points(knowledge, codelet, device, codelet->first->unit, 0, points);
    *model = (struct incr_size_model){.epoch = epoch};
    if (count)
        model->fit = incr_fit_points(points, count, 1);
    for (size_t i = 0; i < count; i++)
        model->octaves |= octave_bit(points[i].work);
    return model;
}

/* The best trusted rate for the class among the cores, or among the accelerators. */
static double side_rate(const struct incr_knowledge *knowledge, const struct incr_class *class,
                        bool accelerator)
{
    double rate = 0;
    for (int d = 0; d < knowledge->machine.device_count; d++) {
        if (knowledge->machine.devices[d].accelerator != accelerator)
            continue;
        const struct incr_cell *cell = trusted_cell(knowledge, class, d);
        rate = lower_known(rate, cell ? cell->rate.mean : 0);
    }
    return rate;
}

/* From the same codelet: this device's other sizes, or else the best device of its model. Far from
 * any measured size, the fit may be mistaking a fixed cost for work, and is only a guess. */
static bool borrow(const struct incr_knowledge *knowledge, const struct incr_class *class,
                   int device, struct incr_forecast *forecast)
{
    const struct incr_device *devices = knowledge->machine.devices;
    double own_us = 0, best_us = 0;
    uint64_t octaves = 0;
    for (int d = 0; d < knowledge->machine.device_count; d++) {
        if (devices[d].model != devices[device].model || class->unit != class->codelet->first->unit)
            continue;
        const struct incr_size_model *model = size_model(knowledge, class->codelet, d);
        const double time_us = model->octaves ? incr_fit_time(&model->fit, class->work) : 0;
        own_us = d == device ? time_us : own_us;
        best_us = lower_known(best_us, time_us);
        octaves |= model->octaves;
    }
    for (int i = 0; i < NEAR_OCTAVES; i++)
        octaves |= octaves << 1 | octaves >> 1;
    forecast->us_per_work = (own_us ? own_us : best_us) / class->work;
    forecast->basis = octaves & octave_bit(class->work) ? INCR_BASIS_BORROWED : INCR_BASIS_GUESS;
    return best_us;
}

static const struct incr_experience *experience_of(struct incr_knowledge *knowledge)
{
    struct incr_experience *experience = &knowledge->experience;
    if (experience->epoch == knowledge->epoch.number)
        return experience;
    *experience = (struct incr_experience){.epoch = knowledge->epoch.number};
    double log_speedups = 0;
    int pairs = 0;
    for (int i = knowledge->class_count; i-- > 0 && i >= knowledge->class_count - PRIOR_CLASSES;) {
        const struct incr_class *class = knowledge->classes[i];
        const double core = side_rate(knowledge, class, false);
        const double accelerator = side_rate(knowledge, class, true);
        if (class->unit == INCR_UNIT_FLOPS)
            experience->us_per_flop = lower_known(experience->us_per_flop, core);
        if (core && accelerator) {
            log_speedups += log(core / accelerator);
            pairs++;
        }
    }
    experience->speedup = pairs ? exp(log_speedups / pairs) : 0;
    return experience;
}

/* For a codelet that no device of this model has run. The dearer mistake is to occupy a core for
 * the whole run, so the guess for a core is wary, and that for an accelerator bold. A task that
 * gives no flops is taken for a dense product of three square matrices that fill its operands,
 * unless other codelets have shown that cores are not so far behind. */
static double guessed_rate(struct incr_knowledge *knowledge, const struct incr_class *class,
                           bool accelerator)
{
    const struct incr_experience *experience = experience_of(knowledge);
    const struct incr_class *first = class->codelet->first;
    const bool has_flops = class->unit == INCR_UNIT_FLOPS;
    const double flops =
        has_flops ? class->work : 2 * pow(class->bytes / (3 * sizeof(double)), 1.5);
    const double dense = flops / class->work *
                         (has_flops && experience->us_per_flop ? experience->us_per_flop
                                                               : 1 / GUESS_CORE_FLOPS_PER_US);
    const double blind = GUESS_TASK_US / (first->unit == class->unit ? first : class)->work;
    const double other = side_rate(knowledge, class, !accelerator);
    if (accelerator)
        return lower_known(fmax(dense / GUESS_TOP_SPEEDUP, blind / GUESS_SPEEDUP),
                           other / GUESS_SPEEDUP);
    if (!other)
        return fmax(dense, blind);
    if (dense > other || has_flops)
        return experience->speedup && !has_flops
                   ? fmin(dense, GUESS_DOUBT * other * experience->speedup)
                   : dense;
    return other * (experience->speedup ? experience->speedup : GUESS_SPEEDUP);
}

void incr_forecast_update(struct incr_knowledge *knowledge, struct incr_class *class, int device)
{
    struct incr_forecast *forecast = &class->forecasts[device];
    const struct incr_cell *cell = trusted_cell(knowledge, class, device);
    if (cell) {
        const struct incr_average *rate = &cell->rate;
        forecast->basis = INCR_BASIS_MEASURED;
        forecast->us_per_work = rate->mean;
        forecast->doubt = fmax(1 + MEASURED_DOUBT_SPREADS * rate->spread,
                               rate->outliers > 0 ? rate->suspect / rate->mean : 1);
        forecast->implementation = cell - incr_cell_of(class, device, 0);
        return;
    }
    const bool accelerator = knowledge->machine.devices[device].accelerator;
    if (!borrow(knowledge, class, device, forecast))
        forecast->us_per_work = guessed_rate(knowledge, class, accelerator);
    forecast->doubt = forecast->basis == INCR_BASIS_GUESS ? GUESS_DOUBT : BORROWED_DOUBT;
    forecast->us_per_work = fmax(forecast->us_per_work, forecast->overdue_us_per_work);
    /* A first call is an upper bound, and no more than that. */
    if ((cell = fastest_cell(class, device, 1)))
        forecast->us_per_work = fmin(forecast->us_per_work, cell->rate.mean);
}

const struct incr_forecast *incr_forecasts_of(struct incr_knowledge *knowledge,
                                              struct incr_class *class)
{
    const uint64_t epoch = knowledge->epoch.number + class->codelet->epoch.number;
    if (class->epoch != epoch) {
        class->epoch = epoch;
        for (int d = 0; d < knowledge->machine.device_count; d++)
            if (!fastest_cell(class, d, WARM_UP_SAMPLES))
                incr_forecast_update(knowledge, class, d);
    }
    return class->forecasts;
}

void incr_forecast_raise(struct incr_class *class, int device, double us_per_work)
{
    struct incr_forecast *forecast = &class->forecasts[device];
    if (forecast->basis != INCR_BASIS_MEASURED && us_per_work > forecast->us_per_work)
        forecast->us_per_work = forecast->overdue_us_per_work = us_per_work;
}

double incr_forecast_hope(const struct incr_knowledge *knowledge, const struct incr_class *class,
                          int device)
{
    const struct incr_device *devices = knowledge->machine.devices;
    double hope =
        class->forecasts[device].us_per_work / (HOPED_SPEEDUP * class->forecasts[device].doubt);
    for (int d = 0; d < knowledge->machine.device_count; d++) {
        const struct incr_cell *cell = fastest_cell(class, d, 1);
        if (cell && devices[d].model == devices[device].model)
            hope = fmin(hope, d == device ? cell->rate.lowest : cell->rate.mean);
    }
    return hope;
}
