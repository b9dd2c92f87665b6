/* What to expect of a class on each device, measured or not. */
#ifndef INCR_ESTIMATE_FORECAST_H
#define INCR_ESTIMATE_FORECAST_H

#include "scheduler/estimate/knowledge.h"

/* The class's forecasts by device, brought up to date. */
const struct incr_forecast *incr_forecasts_of(struct incr_knowledge *knowledge,
                                              struct incr_class *class);

/* Takes in a new sample of the class on `device`. */
void incr_forecast_update(struct incr_knowledge *knowledge, struct incr_class *class, int device);

/* A task on a core that never finished one of its class has already run this long. */
void incr_forecast_raise(struct incr_class *class, int device, double us_per_work);

/* The best plausible rate: the best that the device, or one of its model, has held for the class,
 * and in any case somewhat better than its forecast. */
double incr_forecast_hope(const struct incr_knowledge *knowledge, const struct incr_class *class,
                          int device);

/* The codelet's time for `work` on `device` by its model of sizes; 0 if it was never measured. */
double incr_codelet_time_us(const struct incr_knowledge *knowledge,
                            const struct incr_codelet *codelet, int device, enum incr_unit unit,
                            double work);

#endif
