#include "apps/incr/print.h"

#include "apps/common/error.h"
#include "scheduler/starpu/shell_word.h"

#include <math.h>
#include <string.h>

double incr_figure_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

struct incr_text incr_text_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_array(value))
        return incr_joined(value);
    return incr_printable(json_is_string(value) ? json_string_value(value) : "");
}

struct incr_text incr_joined(const json_t *names)
{
    struct incr_text text = {""};
    for (size_t i = 0; i < json_array_size(names); i++) {
        const size_t used = strlen(text.letters);
        snprintf(text.letters + used, sizeof text.letters - used, "%s%s", i ? "," : "",
                 json_string_value(json_array_get(names, i)));
    }
    return incr_printable(text.letters);
}

int incr_column_width(const json_t *objects, const char *key)
{
    size_t width = strlen(key);
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const size_t length = strlen(incr_text_in(json_array_get(objects, i), key).letters);
        width = length > width ? length : width;
    }
    return (int)width;
}

static void insert_at(json_t *list, size_t place, json_t *item)
{
    if (json_array_insert_new(list, place, item) != 0)
        incr_fail("cannot make the result: out of memory, or a name is not UTF-8");
}

void incr_json_append(json_t *list, json_t *item)
{
    insert_at(list, json_array_size(list), item);
}

void incr_json_insert(json_t *list, const char *key, enum incr_direction order, json_t *item)
{
    const double figure = order * incr_figure_in(item, key);
    size_t place = isnan(figure) ? json_array_size(list) : 0;
    while (order * incr_figure_in(json_array_get(list, place), key) <= figure)
        place++;
    insert_at(list, place, item);
}

void incr_print_exports(json_t *variables)
{
    const char *name;
    json_t *value;
    json_object_foreach(variables, name, value)
    {
        printf("export %s=", name);
        incr_print_shell_word(stdout, json_string_value(value));
        putchar('\n');
    }
}

void incr_print_json(const json_t *value)
{
    if (json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10)) != 0)
        incr_fail("cannot write the result");
    putchar('\n');
}
