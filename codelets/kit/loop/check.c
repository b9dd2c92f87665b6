#include "codelets/kit/loop/check.h"

#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/message.h"

#include <string.h>

enum {
    ACCESS_FLAGS = INCR_READ | INCR_WRITE,
    KNOWN_FLAGS = ACCESS_FLAGS | INCR_SHARED | INCR_KEEP | INCR_REDUCTION_FLAGS | INCR_TYPE_FLAGS,
};

static bool is_blank(const struct incr_loop_array *array)
{
    return !array->data && !array->bytes && !array->flags;
}

int incr_loop_array_count(const struct incr_loop_spec *spec)
{
    int count = 0;
    while (count < INCR_LOOP_MAX_ARRAYS && !is_blank(&spec->arrays[count]))
        count++;
    return count;
}

/* Each find_ function returns NULL, or what is wrong. */

static const char *find_reduction_mistake(const struct incr_loop_array *array)
{
    if (__builtin_popcount(array->flags & INCR_REDUCTION_FLAGS) > 1)
        return "`flags` has more than one of INCR_SUM, INCR_MIN and INCR_MAX";
    if (__builtin_popcount(array->flags & INCR_TYPE_FLAGS) != 1)
        return "`flags` needs one of INCR_INT32, INCR_INT64, INCR_FLOAT and INCR_DOUBLE";
    if (array->flags & ~(unsigned)(INCR_REDUCTION_FLAGS | INCR_TYPE_FLAGS))
        return "`flags` of a reduced array has only an operation and a type";
    if (array->bytes % incr_element_bytes(array) != 0)
        return "`bytes` is not a whole number of elements";
    return NULL;
}

static const char *find_flag_mistake(const struct incr_loop_array *array)
{
    if (array->flags & ~(unsigned)KNOWN_FLAGS)
        return "`flags` has an unknown flag";
    if (incr_is_reduced(array))
        return find_reduction_mistake(array);
    if (array->flags & INCR_TYPE_FLAGS)
        return "`flags` has a type, but none of INCR_SUM, INCR_MIN and INCR_MAX";
    if (!(array->flags & (ACCESS_FLAGS | INCR_SHARED)))
        return "`flags` needs INCR_READ, INCR_WRITE, INCR_SHARED or a reduction";
    if ((array->flags & INCR_SHARED) && (array->flags & INCR_WRITE))
        return "`flags` has INCR_SHARED and INCR_WRITE: split the array, or reduce it";
    return NULL;
}

static size_t total_bytes(const struct incr_loop_spec *spec, const struct incr_loop_array *array)
{
    return incr_is_split(array) ? spec->items * array->bytes : array->bytes;
}

static const char *find_array_mistake(const struct incr_loop_spec *spec,
                                      const struct incr_loop_array *array)
{
    const char *mistake = find_flag_mistake(array);
    if (mistake || spec->items == 0)
        return mistake;
    if (!array->data)
        return "`data` is NULL";
    if (array->bytes == 0)
        return "`bytes` is 0";
    if (array->bytes > (size_t)PTRDIFF_MAX / (incr_is_split(array) ? spec->items : 1))
        return "`bytes` is too large: for a split array it is the size of one item";
    return NULL;
}

static const char *find_spec_mistake(const struct incr_loop_spec *spec)
{
    if (!spec->cpu && !spec->source && !spec->opencl)
        return "one of `cpu`, `source` and `opencl` must be set";
    if (spec->name && (!*spec->name || strchr(spec->name, '/')))
        return "`name` must not be empty, nor have a '/'";
    if (spec->items > (size_t)PTRDIFF_MAX / (spec->columns ? spec->columns : 1))
        return "`items` or `columns` is too large, or was negative";
    if (spec->align > (size_t)PTRDIFF_MAX)
        return "`align` is too large, or was negative";
    if (spec->arg_size > 0 && !spec->arg)
        return "`arg_size` is set, but `arg` is NULL";
    for (int i = incr_loop_array_count(spec); i < INCR_LOOP_MAX_ARRAYS; i++)
        if (!is_blank(&spec->arrays[i]))
            return "`arrays` has a gap";
    if (!starpu_is_initialized())
        return "call starpu_init() first";
    return NULL;
}

static bool conflict(const struct incr_loop_spec *spec, const struct incr_loop_array *a,
                     const struct incr_loop_array *b)
{
    const uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
    return ((a->flags | b->flags) & (INCR_WRITE | INCR_REDUCTION_FLAGS)) && spec->items > 0 &&
           a_start < b_start + total_bytes(spec, b) && b_start < a_start + total_bytes(spec, a);
}

bool incr_loop_check(const struct incr_loop_spec *spec)
{
    const char *name = spec->name && *spec->name ? spec->name : "loop";
    const char *mistake = find_spec_mistake(spec);
    if (mistake) {
        incr_kit_message("%s: %s", name, mistake);
        return false;
    }
    for (int i = 0; i < incr_loop_array_count(spec); i++) {
        mistake = find_array_mistake(spec, &spec->arrays[i]);
        if (mistake) {
            incr_kit_message("%s: arrays[%d]: %s", name, i, mistake);
            return false;
        }
        for (int j = 0; j < i; j++) {
            if (conflict(spec, &spec->arrays[i], &spec->arrays[j])) {
                incr_kit_message("%s: arrays[%d] and arrays[%d] overlap, and one is written (for "
                                 "a split array, `bytes` is the size of one item)",
                                 name, j, i);
                return false;
            }
        }
    }
    return true;
}
