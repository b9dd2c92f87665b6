#include "apps/arrays/columns.h"

#include <stdlib.h>
#include <string.h>

#include "apps/arrays/number.h"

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

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    return text;
}

static int resolve_item(struct incr_array *array, const char *item, incr_column_finder *find,
                        struct range *range, struct incr_file_error *error)
{
    const char *path = array->input.path;
    if (*item == '\0')
        return incr_file_fail(error, path, "--columns has an empty item");
    if (parse_range(item, array->file_columns, range)) {
        if (range->first < 1 || range->first > range->last || range->last > array->file_columns)
            return incr_file_fail(error, path, "--columns asks for %.40s, but columns are 1 to %zu",
                                  item, array->file_columns);
        return 0;
    }
    if (!find)
        return incr_file_fail(error, path, "has no column names; give \"%.40s\" by number", item);
    size_t column;
    if (find(array, item, &column, error) != 0)
        return -1;
    range->first = range->last = column + 1;
    return 0;
}

static int append_range(struct incr_array *array, struct range range, struct incr_file_error *error)
{
    const size_t count = array->shape.columns + range.last - range.first + 1;
    if (count > array->file_columns)
        return incr_file_fail(error, array->input.path, "--columns asks for more than its %zu",
                              array->file_columns);
    size_t *picks = reallocarray(array->picks, count, sizeof *picks);
    if (!picks)
        return incr_file_fail(error, array->input.path, "out of memory");
    array->picks = picks;
    for (size_t column = range.first; column <= range.last; column++)
        picks[array->shape.columns++] = column - 1;
    return 0;
}

int incr_pick_columns(struct incr_array *array, const char *list, incr_column_finder *find,
                      struct incr_file_error *error)
{
    if (!list)
        return 0;
    char *copy = strdup(list);
    if (!copy)
        return incr_file_fail(error, array->input.path, "out of memory");

    array->shape.columns = 0;
    int status = 0;
    for (char *rest = copy; rest && status == 0;) {
        struct range range = {0};
        status = resolve_item(array, trim(strsep(&rest, ",")), find, &range, error);
        if (status == 0)
            status = append_range(array, range, error);
    }
    free(copy);
    return status;
}
