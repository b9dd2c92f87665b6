#include "codelets/kit/loop/check.h"

#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/loop/team.h"
#include "codelets/kit/message.h"

#include <string.h>

enum {
    SCAN_ITEMS = 1 << 18, /* of offsets: enough to be worth another core */
    ACCESS_FLAGS = INCR_READ | INCR_WRITE,
    KNOWN_FLAGS = ACCESS_FLAGS | INCR_SHARED | INCR_KEEP | INCR_OFFSETS | INCR_CUT |
                  INCR_REDUCTION_FLAGS | INCR_TYPE_FLAGS,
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
    if ((array->flags & INCR_OFFSETS) && (array->flags & (INCR_WRITE | INCR_SHARED | INCR_CUT)))
        return "`flags` has INCR_OFFSETS, which goes only with INCR_READ and INCR_KEEP";
    if ((array->flags & INCR_CUT) && (array->flags & INCR_SHARED))
        return "`flags` has INCR_CUT and INCR_SHARED: a piece gets either its part or all";
    if (!(array->flags & (ACCESS_FLAGS | INCR_SHARED | INCR_OFFSETS)))
        return "`flags` needs INCR_READ, INCR_WRITE, INCR_SHARED or a reduction";
    if ((array->flags & INCR_SHARED) && (array->flags & INCR_WRITE))
        return "`flags` has INCR_SHARED and INCR_WRITE: split the array, or reduce it";
    return NULL;
}

static const char *find_halo_mistake(const struct incr_loop_array *array, size_t halo)
{
    if (halo == 0)
        return NULL;
    if (!incr_is_split(array) || (array->flags & (INCR_OFFSETS | INCR_CUT)))
        return "only an array that is split item by item can have an entry in `halos`";
    if (array->flags & INCR_WRITE)
        return "it has a halo and INCR_WRITE, so pieces would read what others write: write to a "
               "second array, and use incr_swap_arrays()";
    if (array->bytes > 0 && halo > (size_t)PTRDIFF_MAX / 4 / array->bytes)
        return "its entry in `halos` is too large, or was negative";
    return NULL;
}

struct scan {
    const struct incr_loop_array *offsets;
    atomic_bool falls;
};

/* One loop for each width, so that the compiler can check several at a time. */
static void scan_offsets(void *context, int member, struct incr_span span)
{
    struct scan *scan = context;
    const uint32_t *narrow = scan->offsets->data;
    const int64_t *wide = scan->offsets->data;
    unsigned falls = 0;
    (void)member;
    if (scan->offsets->bytes == sizeof *narrow)
        for (size_t i = span.first; i < span.first + span.units; i++)
            falls |= narrow[i + 1] < narrow[i];
    else
        for (size_t i = span.first; i < span.first + span.units; i++)
            falls |= wide[i + 1] < wide[i];
    if (falls)
        scan->falls = true;
}

static bool is_ascending(const struct incr_loop_array *offsets, size_t items)
{
    const size_t steps = items / SCAN_ITEMS, cores = starpu_cpu_worker_get_count();
    const size_t size = steps < cores ? steps : cores;
    struct scan scan = {offsets, false};
    incr_team_run(&(struct incr_team_work){scan_offsets, &scan, items, SCAN_ITEMS,
                                           size > 1 ? (int)size : 1, size <= 1});
    return !scan.falls;
}

static const char *find_size_mistake(const struct incr_loop_spec *spec, int index)
{
    const struct incr_loop_array *array = &spec->arrays[index];
    const struct incr_loop_array *offsets = incr_offsets_of(spec, index);
    const uint64_t count = offsets
                               ? incr_offset_at(offsets, spec->items) - incr_offset_at(offsets, 0)
                           : incr_is_split(array) ? spec->items
                                                  : 1;
    if (!array->data && (count > 0 || (array->flags & INCR_OFFSETS)))
        return "`data` is NULL";
    if (array->bytes == 0)
        return "`bytes` is 0";
    if (count > (size_t)PTRDIFF_MAX / array->bytes)
        return "`bytes` is too large: for a split array it is the size of one item";
    if (!(array->flags & INCR_OFFSETS))
        return NULL;
    if (array->bytes != sizeof(int32_t) && array->bytes != sizeof(int64_t))
        return "`bytes` must be 4 or 8, the size of one offset";
    if (!is_ascending(array, spec->items))
        return "an offset is less than the one before it (there must be `items` + 1 of them)";
    return NULL;
}

static const char *find_array_mistake(const struct incr_loop_spec *spec, int index)
{
    const struct incr_loop_array *array = &spec->arrays[index];
    const char *mistake = find_flag_mistake(array);
    if (!mistake)
        mistake = find_halo_mistake(array, spec->halos[index]);
    if (!mistake && (array->flags & INCR_CUT) && !incr_offsets_of(spec, index))
        mistake = "`flags` has INCR_CUT, but no array before it has INCR_OFFSETS";
    return mistake || spec->items == 0 ? mistake : find_size_mistake(spec, index);
}

static const char *find_spec_mistake(const struct incr_loop_spec *spec)
{
    if (!spec->cpu && !spec->source && !spec->opencl && !spec->cuda)
        return "one of `cpu`, `source`, `opencl` and `cuda` must be set";
    if (spec->name && (!*spec->name || strchr(spec->name, '/')))
        return "`name` must not be empty, nor have a '/'";
    if (spec->items > (size_t)PTRDIFF_MAX / (spec->columns ? spec->columns : 1))
        return "`items` or `columns` is too large, or was negative";
    if (spec->align > (size_t)PTRDIFF_MAX)
        return "`align` is too large, or was negative";
    if (spec->arg_size > 0 && !spec->arg)
        return "`arg_size` is set, but `arg` is NULL";
    for (int i = incr_loop_array_count(spec); i < INCR_LOOP_MAX_ARRAYS; i++) {
        if (!is_blank(&spec->arrays[i]))
            return "`arrays` has a gap";
        if (spec->halos[i] > 0)
            return "`halos` has an entry for an array that `arrays` lacks";
    }
    if (!starpu_is_initialized())
        return "call starpu_init() first";
    return NULL;
}

static const char *name_of(const struct incr_loop_spec *spec)
{
    return spec->name && *spec->name ? spec->name : "loop";
}

bool incr_loop_check_overlaps(const struct incr_loop_spec *spec)
{
    for (int i = 0; i < incr_loop_array_count(spec); i++) {
        for (int j = 0; j < i; j++) {
            if ((incr_is_written(&spec->arrays[i]) || incr_is_written(&spec->arrays[j])) &&
                incr_bytes_overlap(incr_bytes_of_array(spec, i), incr_bytes_of_array(spec, j))) {
                incr_kit_message("%s: arrays[%d] and arrays[%d] overlap, and one is written (for "
                                 "a split array, `bytes` is the size of one item)",
                                 name_of(spec), j, i);
                return false;
            }
        }
    }
    return true;
}

bool incr_loop_check(const struct incr_loop_spec *spec)
{
    const char *mistake = find_spec_mistake(spec);
    if (mistake) {
        incr_kit_message("%s: %s", name_of(spec), mistake);
        return false;
    }
    for (int i = 0; i < incr_loop_array_count(spec); i++) {
        mistake = find_array_mistake(spec, i);
        if (mistake) {
            incr_kit_message("%s: arrays[%d]: %s", name_of(spec), i, mistake);
            return false;
        }
    }
    return incr_loop_check_overlaps(spec);
}
