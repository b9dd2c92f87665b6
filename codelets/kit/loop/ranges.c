#include "codelets/kit/loop/ranges.h"

#include <assert.h>
#include <string.h>

static void append(struct incr_ranges *set, struct incr_bytes bytes)
{
    if (incr_bytes_are_empty(bytes))
        return;
    if (set->count > 0 && set->of[set->count - 1].end == bytes.start) {
        set->of[set->count - 1].end = bytes.end;
        return;
    }
    assert(set->count < INCR_MAX_RANGES);
    set->of[set->count++] = bytes;
}

static void replace(struct incr_ranges *set, struct incr_bytes bytes, bool is_member)
{
    if (incr_bytes_are_empty(bytes))
        return;
    struct incr_ranges old;
    old.count = set->count;
    memcpy(old.of, set->of, (size_t)set->count * sizeof *set->of);
    set->count = 0;
    for (int i = 0; i < old.count; i++)
        append(set, incr_bytes_common(old.of[i], (struct incr_bytes){0, bytes.start}));
    if (is_member)
        append(set, bytes);
    for (int i = 0; i < old.count; i++)
        append(set, incr_bytes_common(old.of[i], (struct incr_bytes){bytes.end, UINTPTR_MAX}));
}

void incr_ranges_add(struct incr_ranges *set, struct incr_bytes bytes)
{
    replace(set, bytes, true);
}

void incr_ranges_remove(struct incr_ranges *set, struct incr_bytes bytes)
{
    replace(set, bytes, false);
}
