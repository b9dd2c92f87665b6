#include "codelets/kit/loop/reduce.h"

#include "codelets/kit/loop/kernel.h"
#include "codelets/kit/message.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char functions[] = {
#include "codelets/kit/loop/reduce.cl.inc"
};

enum {
    /* In all of a device's copies: few work-items share each, and folding them takes 20 us or so.
     */
    DEVICE_ELEMENTS = 1 << 14,
    CACHE_LINE_BYTES = 64
};

/* It follows the copies, so that the functions of reduce.cl can tell what an array is. */
struct label {
    uint32_t flags;
    uint32_t wrong_flags; /* those of a function that was called on it in error */
};

size_t incr_element_bytes(const struct incr_loop_array *array)
{
    return array->flags & (INCR_INT32 | INCR_FLOAT) ? sizeof(int32_t) : sizeof(int64_t);
}

static size_t length_of(const struct incr_loop_array *array)
{
    return array->bytes / incr_element_bytes(array);
}

static const char *type_name(unsigned flags)
{
    return flags & INCR_INT32   ? "int"
           : flags & INCR_INT64 ? "long"
           : flags & INCR_FLOAT ? "float"
                                : "double";
}

static const char *operation_name(unsigned flags)
{
    return flags & INCR_SUM ? "sum" : flags & INCR_MIN ? "min" : "max";
}

static void define_fold(FILE *stream, int array, unsigned flags)
{
    const char *highest = flags & INCR_INT32   ? "INT_MAX"
                          : flags & INCR_INT64 ? "LONG_MAX"
                                               : "INFINITY";
    const char *lowest = flags & INCR_INT32   ? "INT_MIN"
                         : flags & INCR_INT64 ? "LONG_MIN"
                                              : "-INFINITY";
    fprintf(stream, "INCR_DEFINE_FOLD(" INCR_FOLD_PREFIX "%d, %s, INCR_OF_%s, %s)\n", array,
            type_name(flags), operation_name(flags),
            flags & INCR_SUM   ? "0"
            : flags & INCR_MIN ? highest
                               : lowest);
}

void incr_reduce_write_functions(struct incr_loop *loop, FILE *source)
{
    const char *text = loop->spec.source;
    if (!strstr(text, "incr_sum_") && !strstr(text, "incr_min_") && !strstr(text, "incr_max_"))
        return;

    /* A power of two, so that similar loops share one compiled kernel. */
    size_t copy_length = 1, most_length = DEVICE_ELEMENTS;
    for (int i = 0; i < loop->array_count; i++) {
        const struct incr_loop_array *array = &loop->spec.arrays[i];
        if (!incr_is_reduced(array))
            continue;
        while (copy_length < length_of(array) && copy_length < DEVICE_ELEMENTS)
            copy_length *= 2;
        if (array->bytes > most_length * sizeof(int64_t))
            most_length = (array->bytes - 1) / sizeof(int64_t) + 1;
    }
    loop->copies = DEVICE_ELEMENTS / copy_length;
    loop->label_offset = most_length * sizeof(int64_t);
    fprintf(source,
            "#define INCR_COPIES %zu\n#define INCR_COPY_LENGTH %zu\n#define INCR_FOLDERS %d\n"
            "#define INCR_LABEL_OFFSET %zu\n%s",
            loop->copies, copy_length, INCR_GROUP_ITEMS, loop->label_offset, functions);
    for (int i = 0; loop->copies > 1 && i < loop->array_count; i++)
        if (incr_is_reduced(&loop->spec.arrays[i]))
            define_fold(source, i, loop->spec.arrays[i].flags);
}

static struct label *label_of(const struct incr_loop_worker *worker, int array)
{
    const size_t offset = worker->driver == &incr_opencl_driver ? worker->loop->label_offset : 0;
    return offset ? (struct label *)((char *)worker->partials[array] + offset) : NULL;
}

size_t incr_partial_bytes(const struct incr_loop_worker *worker, int array)
{
    const struct incr_loop *loop = worker->loop;
    return worker->driver == &incr_opencl_driver && loop->label_offset
               ? loop->label_offset + sizeof(struct label)
               : loop->spec.arrays[array].bytes;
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

static void clear(const struct incr_loop_worker *worker, int array, size_t size_bytes)
{
    const struct incr_loop_array *self = &worker->loop->spec.arrays[array];
    operations_of(self).clear(self->flags, worker->partials[array],
                              size_bytes / incr_element_bytes(self));
}

/* Whole cache lines, so that no two cores write to the same one. */
static size_t allocated_bytes(const struct incr_loop_worker *worker, int array)
{
    return incr_is_reduced(&worker->loop->spec.arrays[array])
               ? (incr_partial_bytes(worker, array) / CACHE_LINE_BYTES + 1) * CACHE_LINE_BYTES
               : 0;
}

static bool open_worker(struct incr_loop_worker *worker)
{
    size_t size_bytes = 0;
    for (int i = 0; i < worker->loop->array_count; i++)
        size_bytes += allocated_bytes(worker, i);
    if (size_bytes == 0)
        return true;
    char *memory = worker->memory = worker->driver ? incr_pinned_alloc(size_bytes)
                                                   : aligned_alloc(CACHE_LINE_BYTES, size_bytes);
    for (int i = 0; memory && i < worker->loop->array_count; i++) {
        worker->partials[i] = allocated_bytes(worker, i) ? memory : NULL;
        memory += allocated_bytes(worker, i);
        if (worker->partials[i] && worker->driver)
            clear(worker, i, incr_partial_bytes(worker, i));
        if (worker->partials[i] && label_of(worker, i))
            *label_of(worker, i) = (struct label){worker->loop->spec.arrays[i].flags, 0};
    }
    return memory;
}

int incr_reduce_open(struct incr_loop *loop)
{
    for (int w = 0; w < loop->worker_count; w++)
        if (!open_worker(&loop->workers[w]))
            return -ENOMEM;
    return 0;
}

void incr_reduce_close(struct incr_loop *loop)
{
    for (int w = 0; w < loop->worker_count; w++)
        (loop->workers[w].driver ? incr_pinned_free : free)(loop->workers[w].memory);
}

void incr_reduce_begin_piece(struct incr_loop_worker *core)
{
    if (!core->memory || core->has_partials)
        return;
    for (int i = 0; i < core->loop->array_count; i++)
        if (core->partials[i])
            clear(core, i, core->loop->spec.arrays[i].bytes);
    core->has_partials = true;
}

static struct incr_bytes bytes_at(const void *start, size_t size_bytes)
{
    return (struct incr_bytes){(uintptr_t)start, (uintptr_t)start + size_bytes};
}

void incr_reduce_note_writes(const struct incr_loop_worker *device, int array)
{
    incr_mirror_write(device->own[array],
                      bytes_at(device->partials[array], device->loop->spec.arrays[array].bytes));
    if (label_of(device, array))
        incr_mirror_write(device->own[array],
                          bytes_at(label_of(device, array), sizeof(struct label)));
}

/* Returns whether the kernel used the right functions. */
static bool merge(const struct incr_loop_worker *worker, int index)
{
    const struct incr_loop_array *array = &worker->loop->spec.arrays[index];
    struct incr_mirror *mirror = worker->own[index];
    if (mirror)
        incr_mirror_send_home(mirror, mirror->part.bytes, NULL);
    operations_of(array).merge(array->flags, (void *)array->data, worker->partials[index],
                               length_of(array));
    if (mirror) {
        clear(worker, index, array->bytes);
        incr_mirror_forget(mirror, bytes_at(worker->partials[index], array->bytes));
    }
    const unsigned wrong = label_of(worker, index) ? label_of(worker, index)->wrong_flags : 0;
    if (wrong)
        incr_kit_message("%s: arrays[%d]: the kernel calls incr_%s_%s() on it, but its `flags` ask "
                         "for incr_%s_%s()",
                         worker->loop->spec.name, index, operation_name(wrong), type_name(wrong),
                         operation_name(array->flags), type_name(array->flags));
    return !wrong;
}

int incr_reduce_end_run(struct incr_loop *loop)
{
    bool is_right = true;
    for (int w = 0; w < loop->worker_count; w++) {
        struct incr_loop_worker *worker = &loop->workers[w];
        if (!worker->has_partials)
            continue;
        for (int i = 0; i < loop->array_count; i++)
            is_right &= !worker->partials[i] || merge(worker, i);
        worker->has_partials = false;
    }
    return is_right ? 0 : -EINVAL;
}
