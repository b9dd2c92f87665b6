#include "codelets/kit/loop/reduce.h"

#include "codelets/kit/loop/kernel.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char functions[] = {
#include "codelets/kit/loop/reduce.cl.inc"
};

enum {
    /* In all of a device's copies: few work-items share each, and folding them takes 20 us or so.
     */
    DEVICE_ELEMENTS = 1 << 14
};

size_t incr_element_bytes(const struct incr_loop_array *array)
{
    return array->flags & (INCR_INT32 | INCR_FLOAT) ? sizeof(int32_t) : sizeof(int64_t);
}

static size_t length_of(const struct incr_loop_array *array)
{
    return array->bytes / incr_element_bytes(array);
}

static void define_fold(FILE *stream, int array, unsigned flags)
{
    const char *type = flags & INCR_INT32   ? "int"
                       : flags & INCR_INT64 ? "long"
                       : flags & INCR_FLOAT ? "float"
                                            : "double";
    const char *operation = flags & INCR_SUM ? "SUM" : flags & INCR_MIN ? "MIN" : "MAX";
    const char *highest = flags & INCR_INT32   ? "INT_MAX"
                          : flags & INCR_INT64 ? "LONG_MAX"
                                               : "INFINITY";
    const char *lowest = flags & INCR_INT32   ? "INT_MIN"
                         : flags & INCR_INT64 ? "LONG_MIN"
                                              : "-INFINITY";
    fprintf(stream, "INCR_DEFINE_FOLD(" INCR_FOLD_PREFIX "%d, %s, INCR_%s_OF, %s)\n", array, type,
            operation,
            flags & INCR_SUM   ? "0"
            : flags & INCR_MIN ? highest
                               : lowest);
}

char *incr_reduce_prepare_source(struct incr_loop *loop)
{
    const char *source = loop->spec.source;
    if (!strstr(source, "incr_sum_") && !strstr(source, "incr_min_") &&
        !strstr(source, "incr_max_"))
        return strdup(source);

    /* A power of two, so that similar loops share one compiled kernel. */
    loop->copy_length = 1;
    for (int i = 0; i < loop->array_count; i++)
        while (incr_is_reduced(&loop->spec.arrays[i]) &&
               loop->copy_length < length_of(&loop->spec.arrays[i]) &&
               loop->copy_length < DEVICE_ELEMENTS)
            loop->copy_length *= 2;
    loop->copies = DEVICE_ELEMENTS / loop->copy_length;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    fprintf(stream,
            "#define INCR_COPIES %zu\n#define INCR_COPY_LENGTH %zu\n#define INCR_FOLDERS %d\n%s",
            loop->copies, loop->copy_length, INCR_GROUP_ITEMS, functions);
    for (int i = 0; i < loop->array_count; i++)
        if (incr_copies_bytes(loop, &loop->spec.arrays[i]) > 0)
            define_fold(stream, i, loop->spec.arrays[i].flags);
    fprintf(stream, "#line 1\n%s", source);
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

size_t incr_copies_bytes(const struct incr_loop *loop, const struct incr_loop_array *array)
{
    if (!incr_is_reduced(array) || loop->copies == 1)
        return 0;
    return loop->copies * loop->copy_length * incr_element_bytes(array);
}

/* Integers are summed as unsigned ones, so that they wrap round as a device's do. */
#define DEFINE_TYPE(type, summed_type, lowest, highest)                                            \
    typedef type type##_element;                                                                   \
    static void clear_##type(unsigned flags, void *array, size_t length)                           \
    {                                                                                              \
        type##_element *elements = array;                                                          \
        const type identity = flags & INCR_SUM ? 0 : flags & INCR_MIN ? (highest) : (lowest);      \
        for (size_t i = 0; i < length; i++)                                                        \
            elements[i] = identity;                                                                \
    }                                                                                              \
    static void merge_##type(unsigned flags, void *array, const void *partial, size_t length)      \
    {                                                                                              \
        type##_element *into = array;                                                              \
        const type *from = partial;                                                                \
        if (flags & INCR_SUM)                                                                      \
            for (size_t i = 0; i < length; i++)                                                    \
                into[i] = (type)((summed_type)into[i] + (summed_type)from[i]);                     \
        else                                                                                       \
            for (size_t i = 0; i < length; i++)                                                    \
                if (flags & INCR_MIN ? from[i] < into[i] : from[i] > into[i])                      \
                    into[i] = from[i];                                                             \
    }

DEFINE_TYPE(int32_t, uint32_t, INT32_MIN, INT32_MAX)
DEFINE_TYPE(int64_t, uint64_t, INT64_MIN, INT64_MAX)
DEFINE_TYPE(float, float, -INFINITY, INFINITY)
DEFINE_TYPE(double, double, -INFINITY, INFINITY)

struct operations {
    void (*clear)(unsigned flags, void *array, size_t length);
    void (*merge)(unsigned flags, void *array, const void *partial, size_t length);
};

static struct operations operations_of(const struct incr_loop_array *array)
{
    switch (array->flags & INCR_TYPE_FLAGS) {
    case INCR_INT32:
        return (struct operations){clear_int32_t, merge_int32_t};
    case INCR_INT64:
        return (struct operations){clear_int64_t, merge_int64_t};
    case INCR_FLOAT:
        return (struct operations){clear_float, merge_float};
    default:
        return (struct operations){clear_double, merge_double};
    }
}

void incr_reduce_fill(const struct incr_loop_array *array, void *memory, size_t size_bytes)
{
    operations_of(array).clear(array->flags, memory, size_bytes / incr_element_bytes(array));
}

void incr_reduce_clear(const struct incr_job *job)
{
    for (int i = 0; i < job->loop->array_count; i++) {
        const struct incr_loop_array *array = &job->loop->spec.arrays[i];
        if (incr_is_reduced(array))
            incr_reduce_fill(array, job->partials[i], array->bytes);
    }
}

void incr_reduce_merge(struct incr_job *job)
{
    for (int i = 0; job->has_partials && i < job->loop->array_count; i++) {
        const struct incr_loop_array *array = &job->loop->spec.arrays[i];
        if (incr_is_reduced(array))
            operations_of(array).merge(array->flags, (void *)array->data, job->partials[i],
                                       length_of(array));
    }
    job->has_partials = false;
}
