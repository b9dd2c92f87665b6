#include "codelets/kit/loop/size/spans.h"

#include <string.h>

static uint64_t end_of(struct incr_span span)
{
    return span.first + span.units;
}

/* The number of spans that start at `unit` or before it. */
static int count_up_to(const struct incr_spans *set, uint64_t unit)
{
    int count = set->count;
    while (count > 0 && set->spans[count - 1].first > unit)
        count--;
    return count;
}

static void insert_at(struct incr_spans *set, int index, struct incr_span span)
{
    if (span.units == 0)
        return;
    memmove(&set->spans[index + 1], &set->spans[index], (size_t)(set->count - index) * sizeof span);
    set->spans[index] = span;
    set->count++;
    set->units += span.units;
}

static struct incr_span take_at(struct incr_spans *set, int index)
{
    const struct incr_span span = set->spans[index];
    set->count--;
    set->units -= span.units;
    memmove(&set->spans[index], &set->spans[index + 1], (size_t)(set->count - index) * sizeof span);
    return span;
}

void incr_spans_add(struct incr_spans *set, struct incr_span span)
{
    int index = count_up_to(set, span.first);
    if (index < set->count && set->spans[index].first == end_of(span))
        span.units += take_at(set, index).units;
    if (index > 0 && end_of(set->spans[index - 1]) == span.first) {
        const struct incr_span before = take_at(set, --index);
        span = (struct incr_span){before.first, before.units + span.units};
    }
    insert_at(set, index, span);
}

void incr_spans_remove(struct incr_spans *set, struct incr_span span)
{
    const int index = count_up_to(set, span.first) - 1;
    const struct incr_span whole = take_at(set, index);
    insert_at(set, index, (struct incr_span){end_of(span), end_of(whole) - end_of(span)});
    insert_at(set, index, (struct incr_span){whole.first, span.first - whole.first});
}
