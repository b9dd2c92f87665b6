/* Time as a function of work: a fixed cost plus a power. */
#ifndef INCR_ESTIMATE_FIT_H
#define INCR_ESTIMATE_FIT_H

#include <stddef.h>

struct incr_point {
    double work; /* above zero, in any unit */
    double time; /* above zero, in any unit */
    double weight;
};

/* time = fixed + scale * (work / reference)^power */
struct incr_fit {
    double fixed, scale, reference, power;
    double error; /* root mean square of the relative residuals */
};

/* Minimises the weighted relative error over `count` >= 1 points. One point scales the prior
 * `prior_power`, two give a line of that power, and more choose the power too. */
struct incr_fit incr_fit_points(const struct incr_point *points, size_t count, double prior_power);

/* The same for a power that is known. */
struct incr_fit incr_fit_at_power(const struct incr_point *points, size_t count, double power);

double incr_fit_time(const struct incr_fit *fit, double work);

#endif
