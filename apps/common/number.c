#include "apps/common/number.h"

#include "apps/common/error.h"

#include <math.h>
#include <stdlib.h>

size_t incr_parse_count(const char *option, const char *text, size_t min, size_t max)
{
    char *end = NULL;
    const long double value = strtold(text, &end);
    if (end == text || *end || value != floorl(value))
        incr_fail_usage("%s needs a whole number, not '%s'", option, text);
    if (value < (long double)min)
        incr_fail_usage("%s must be at least %zu, not %s", option, min, text);
    if (value > (long double)max)
        incr_fail_usage("%s must be at most %zu, not %s", option, max, text);
    return (size_t)value;
}

double incr_parse_real(const char *option, const char *text)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value))
        incr_fail_usage("%s needs a finite number, not '%s'", option, text);
    return value;
}
