#include "apps/incr/compare/samples.h"

#include "apps/common/sort.h"

#include <math.h>

struct incr_spread incr_samples_spread(const struct incr_samples *samples)
{
    struct incr_samples sorted = *samples;
    const size_t count = sorted.count;
    incr_sort_doubles(sorted.values, count);
    return (struct incr_spread){
        .median = (sorted.values[(count - 1) / 2] + sorted.values[count / 2]) / 2,
        .min = sorted.values[0],
        .max = sorted.values[count - 1],
    };
}

/* The Mann-Whitney test, which looks only at ranks, so that one disturbed run cannot sway it. Of
 * the n m pairs of runs, each side would win half by chance, with a variance of n m (n + m + 1)
 * / 12. A difference is real beyond 1.96 deviations: the 5% level, or 10% with three runs a side.
 */
enum incr_difference incr_samples_differ(const struct incr_samples *a, const struct incr_samples *b)
{
    const double pairs = (double)(a->count * b->count);
    const double chance_lead = 1.96 * sqrt(pairs * (double)(a->count + b->count + 1) / 12);
    if (pairs / 2 <= chance_lead)
        return INCR_DIFFERENCE_UNKNOWN;

    double lead = 0;
    for (size_t i = 0; i < a->count; i++) {
        for (size_t j = 0; j < b->count; j++)
            lead += 0.5 * incr_order_of_doubles(&a->values[i], &b->values[j]);
    }
    return fabs(lead) > chance_lead ? INCR_DIFFERENCE_REAL : INCR_DIFFERENCE_NOISE;
}
