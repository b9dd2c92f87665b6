/* The --columns option. */
#include "apps/arrays/number.h"
#include "apps/arrays/reader.h"

#include <string.h>

/* Columns first .. last, counted from 1. */
struct range {
    size_t first, last;
};

static bool parse_range(const char *item, size_t columns, struct range *range)
{
    if (!incr_scan_count(&item, &range->first))
        return false;
    range->last = range->first;
    if (*item == '-') {
        item++;
        if (!incr_scan_count(&item, &range->last))
            range->last = columns;
    }
    return *item == '\0';
}

static struct range resolve_item(struct incr_array *array, char *item, incr_column_finder *find)
{
    struct range range;
    item += strspn(item, " ");
    for (size_t length = strlen(item); length > 0 && item[length - 1] == ' '; length--)
        item[length - 1] = '\0';
    if (*item == '\0')
        incr_input_fail(&array->input, "--columns has an empty item");
    if (!parse_range(item, array->file_columns, &range)) {
        if (!find)
            incr_input_fail(&array->input, "has no column names; give \"%.40s\" by number", item);
        range.first = range.last = find(array, item) + 1;
    }
    if (range.first < 1 || range.first > range.last || range.last > array->file_columns)
        incr_input_fail(&array->input, "--columns asks for %.40s, but columns are 1 to %zu", item,
                        array->file_columns);
    return range;
}

void incr_pick_columns(struct incr_array *array, const char *list, incr_column_finder *find)
{
    if (!list)
        return;
    array->picks = incr_input_allocate(&array->input, array->file_columns, sizeof *array->picks);
    array->shape.columns = 0;
    char *rest = incr_input_allocate(&array->input, strlen(list) + 1, 1);
    for (memcpy(rest, list, strlen(list) + 1); rest;) {
        const struct range range = resolve_item(array, strsep(&rest, ","), find);
        if (array->shape.columns + range.last - range.first >= array->file_columns)
            incr_input_fail(&array->input, "--columns asks for more than its %zu",
                            array->file_columns);
        for (size_t column = range.first; column <= range.last; column++)
            array->picks[array->shape.columns++] = column - 1;
    }
}
