#include "apps/common/number.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

struct incr_reals incr_parse_reals(const char *option, const char *text)
{
    struct incr_reals list = {0, text ? incr_allocate(strlen(text), sizeof(double)) : NULL};
    char *copy = text ? incr_format("%s", text) : NULL;
    for (char *rest = copy; rest; list.count++)
        list.values[list.count] = incr_parse_real(option, strsep(&rest, ","));
    free(copy);
    return list;
}
