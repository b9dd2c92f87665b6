#include "codelets/kit/loop/roster.h"

#include "codelets/kit/loop/check.h"
#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/room.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct incr_loop *loops; /* under lock */

void incr_roster_lock(void)
{
    pthread_mutex_lock(&lock);
}

void incr_roster_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static bool have_same_range(const struct incr_loop *a, const struct incr_loop *b)
{
    bool is_same = a->device_count > 0 && b->sizer && a->spec.items == b->spec.items &&
                   a->unit_items == b->unit_items && a->worker_count == b->worker_count;
    for (int w = 0; is_same && w < a->worker_count; w++)
        is_same = a->workers[w].id == b->workers[w].id;
    return is_same;
}

static bool keep_same_array(const struct incr_loop *a, const struct incr_loop *b)
{
    for (int i = 0; i < a->array_count; i++)
        for (int j = 0; j < b->array_count; j++)
            if (incr_is_kept(&a->spec.arrays[i]) && incr_is_kept(&b->spec.arrays[j]) &&
                (incr_is_split(&a->spec.arrays[i]) || incr_is_split(&b->spec.arrays[j])) &&
                incr_bytes_overlap(a->extents[i], b->extents[j]))
                return true;
    return false;
}

void incr_roster_add(struct incr_loop *loop)
{
    for (const struct incr_loop *other = loops; other; other = other->next)
        if (have_same_range(loop, other) && keep_same_array(loop, other))
            incr_sizer_join(loop->sizer, other->sizer);
    loop->next = loops;
    loops = loop;
    if (loop->sizer)
        incr_room_share_out(loops, loop);
}

void incr_roster_remove(struct incr_loop *loop)
{
    struct incr_loop **link = &loops;
    while (*link != loop)
        link = &(*link)->next;
    *link = loop->next;
    incr_sizer_destroy(loop->sizer);
    loop->sizer = NULL;
}

/* What the loops know of the array that starts at one address. */
struct acquaintance {
    bool is_known, is_kept, is_offsets;
    size_t size_bytes;
};

static struct acquaintance look_up(const void *data)
{
    struct acquaintance found = {0};
    for (const struct incr_loop *loop = loops; loop; loop = loop->next) {
        for (int i = 0; i < loop->array_count; i++) {
            if (loop->spec.arrays[i].data != data)
                continue;
            const size_t size_bytes = loop->extents[i].end - loop->extents[i].start;
            found.is_known = true;
            found.is_kept |= incr_is_kept(&loop->spec.arrays[i]);
            found.is_offsets |= (loop->spec.arrays[i].flags & INCR_OFFSETS) != 0;
            found.size_bytes = size_bytes > found.size_bytes ? size_bytes : found.size_bytes;
        }
    }
    return found;
}

struct incr_bytes incr_roster_bytes_of(const void *data)
{
    return (struct incr_bytes){(uintptr_t)data, (uintptr_t)data + look_up(data).size_bytes};
}

/* Returns whether no loop then writes an array that overlaps another. */
static bool exchange(const void *a, const void *b)
{
    bool is_sound = true;
    for (struct incr_loop *loop = loops; loop; loop = loop->next) {
        bool has_changed = false;
        for (int i = 0; i < loop->array_count; i++) {
            const void **data = &loop->spec.arrays[i].data;
            if (*data != a && *data != b)
                continue;
            *data = *data == a ? b : a;
            loop->extents[i] = incr_bytes_of_array(&loop->spec, i);
            has_changed = true;
        }
        is_sound = is_sound && (!has_changed || incr_loop_check_overlaps(&loop->spec));
    }
    return is_sound;
}

const char *incr_roster_swap(const void *a, const void *b)
{
    const struct acquaintance first = look_up(a), second = look_up(b);
    if (!first.is_known || !second.is_known)
        return "`a` and `b` must each be the `data` of an array of some loop";
    if (first.size_bytes != second.size_bytes)
        return "the two arrays differ in size";
    if (first.is_kept != second.is_kept)
        return "only one of the two arrays has INCR_KEEP";
    if (first.is_offsets || second.is_offsets)
        return "an array of offsets cannot be swapped";
    if (exchange(a, b))
        return NULL;
    exchange(a, b);
    return "the arrays stay as they were";
}
