/* Whether what a trial might teach is worth what it might cost. This one rule prices a device's
 * first task, its retry after it was left out, and the trial of another implementation. */
#ifndef INCR_ESTIMATE_PROBE_H
#define INCR_ESTIMATE_PROBE_H

#include <stdbool.h>

struct incr_probe {
    double cost_us; /* how much longer the run gets if the present estimate holds */
    /* The share of the run's time that would be saved if the best plausible figure held. */
    double gain;
    /* How long the answer should stay useful. An estimate grows doubtful with age, so this is at
     * least the time since its last sample. */
    double useful_us;
    unsigned failures; /* trials in a row that only confirmed the estimate */
};

bool incr_probe_pays(const struct incr_probe *probe);

#endif
