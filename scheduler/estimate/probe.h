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

/* Something that is repeatedly passed over, so that nothing corrects its estimate. */
struct incr_absence {
    double length_us;
    unsigned failures;
    unsigned runs; /* in which it has worked since */
};

/* After each run of `run_us`. */
void incr_absence_note(struct incr_absence *absence, bool has_worked, double run_us);

/* Whether a probe with this gain and cost is due. If so, it counts as begun. */
bool incr_absence_ends(struct incr_absence *absence, double gain, double cost_us);

#endif
