/* Each copy goes through a handle that lasts just for it, and has both ends in memory of ours. So
 * StarPU's drivers make the copy, and its statistics and traces show it. */
#include "codelets/kit/loop/mirror.h"

#include "codelets/kit/loop/wait.h"

#include <stdlib.h>

enum {
    /* For each array, a run can cut a set twice and add to it once. A mirror that is in more shreds
     * than leaves room for that is dropped. */
    MAX_SHREDS = INCR_MAX_RANGES - 3 * INCR_LOOP_MAX_ARRAYS - 1
};

static struct incr_mirror *mirrors;

static size_t size_of(struct incr_part part)
{
    return part.bytes.end - part.base;
}

static bool holds(struct incr_part whole, struct incr_part part)
{
    return whole.bytes.start <= part.bytes.start && part.bytes.end <= whole.bytes.end &&
           size_of(part) <= part.bytes.end - whole.base;
}

static starpu_data_handle_t register_on(unsigned node, uintptr_t start, size_t size_bytes)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, (int)node, start, 1, size_bytes);
    starpu_data_set_sequential_consistency_flag(handle, 0);
    return handle;
}

starpu_data_handle_t incr_register_bytes(struct incr_bytes bytes)
{
    return register_on(STARPU_MAIN_RAM, bytes.start, bytes.end - bytes.start);
}

void incr_homecoming_wait(struct incr_homecoming *homecoming)
{
    if (homecoming->count == 0)
        return;
    incr_wait(&homecoming->arrived, homecoming->count);
    sem_destroy(&homecoming->arrived);
    for (int i = 0; i < homecoming->count; i++) {
        starpu_data_release_on_node(homecoming->handles[i], STARPU_MAIN_RAM);
        starpu_data_unregister_submit(homecoming->handles[i]);
    }
    homecoming->count = 0;
}

static void copy_home(const struct incr_mirror *mirror, struct incr_bytes bytes,
                      struct incr_homecoming *homecoming)
{
    if (homecoming->count == INCR_MAX_RANGES)
        incr_homecoming_wait(homecoming);
    if (homecoming->count == 0)
        sem_init(&homecoming->arrived, 0, 0);
    const size_t offset = bytes.start - mirror->part.base;
    starpu_data_handle_t handle =
        register_on(mirror->node, mirror->memory + offset, bytes.end - bytes.start);
    struct starpu_vector_interface *source =
        starpu_data_get_interface_on_node(handle, mirror->node);
    source->dev_handle = mirror->memory;
    source->offset = offset;
    starpu_vector_ptr_register(handle, STARPU_MAIN_RAM, bytes.start, bytes.start, 0);
    homecoming->handles[homecoming->count++] = handle;
    starpu_data_acquire_on_node_cb(handle, STARPU_MAIN_RAM, STARPU_R, incr_post,
                                   &homecoming->arrived);
}

void incr_mirror_send_home(struct incr_mirror *mirror, struct incr_bytes bytes,
                           struct incr_homecoming *homecoming)
{
    for (int i = 0; i < mirror->newer.count; i++)
        if (incr_bytes_overlap(mirror->newer.of[i], bytes))
            copy_home(mirror, incr_bytes_common(mirror->newer.of[i], bytes), homecoming);
    incr_ranges_remove(&mirror->newer, bytes);
}

void incr_mirror_forget(struct incr_mirror *mirror, struct incr_bytes bytes)
{
    incr_ranges_remove(&mirror->valid, bytes);
    incr_ranges_remove(&mirror->newer, bytes);
}

int incr_mirror_fill(struct incr_mirror *mirror, struct incr_bytes bytes,
                     starpu_data_handle_t handles[INCR_MAX_RANGES])
{
    struct incr_ranges missing = {0};
    incr_ranges_add(&missing, bytes);
    for (int i = 0; i < mirror->valid.count; i++)
        incr_ranges_remove(&missing, mirror->valid.of[i]);
    for (int i = 0; i < missing.count; i++) {
        const size_t offset = missing.of[i].start - mirror->part.base;
        handles[i] = incr_register_bytes(missing.of[i]);
        starpu_vector_ptr_register(handles[i], mirror->node, mirror->memory + offset,
                                   mirror->memory, offset);
    }
    incr_ranges_add(&mirror->valid, bytes);
    return missing.count;
}

void incr_mirror_write(struct incr_mirror *mirror, struct incr_bytes bytes)
{
    incr_ranges_add(&mirror->valid, bytes);
    incr_ranges_add(&mirror->newer, bytes);
}

static void unlink_mirror(const struct incr_mirror *mirror)
{
    struct incr_mirror **link = &mirrors;
    while (*link != mirror)
        link = &(*link)->next;
    *link = mirror->next;
}

static void drop(struct incr_mirror *mirror)
{
    struct incr_homecoming homecoming = {0};
    incr_mirror_send_home(mirror, mirror->part.bytes, &homecoming);
    incr_homecoming_wait(&homecoming);
    starpu_free_on_node_flags(mirror->node, mirror->memory, size_of(mirror->part), 0);
    starpu_memory_deallocate(mirror->node, size_of(mirror->part));
    unlink_mirror(mirror);
    free(mirror);
}

struct incr_mirror *incr_mirrors(void)
{
    return mirrors;
}

void incr_mirrors_begin(void)
{
    for (struct incr_mirror *mirror = mirrors, *next; mirror; mirror = next) {
        next = mirror->next;
        mirror->is_in_use = false;
        if (mirror->valid.count > MAX_SHREDS || mirror->newer.count > MAX_SHREDS)
            drop(mirror);
    }
}

void incr_mirrors_drop(struct incr_bytes bytes)
{
    for (struct incr_mirror *mirror = mirrors, *next; mirror; mirror = next) {
        next = mirror->next;
        if (incr_bytes_overlap(mirror->part.bytes, bytes))
            drop(mirror);
    }
}

bool incr_mirrors_shrink(unsigned node, double limit_bytes)
{
    for (;;) {
        struct incr_mirror *oldest = NULL;
        double held_bytes = 0;
        for (struct incr_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
            held_bytes += mirror->node == node ? (double)size_of(mirror->part) : 0;
            oldest = mirror->node == node && !mirror->is_in_use ? mirror : oldest;
        }
        if (held_bytes <= limit_bytes || !oldest)
            return held_bytes <= limit_bytes;
        drop(oldest);
    }
}

static struct incr_mirror *create(unsigned node, struct incr_part part, double limit_bytes)
{
    for (struct incr_mirror *mirror = mirrors, *next; mirror; mirror = next) {
        next = mirror->next;
        if (mirror->node == node && !mirror->is_in_use && holds(part, mirror->part))
            drop(mirror);
    }
    if (!incr_mirrors_shrink(node, limit_bytes - (double)size_of(part)))
        return NULL;
    struct incr_mirror *mirror = malloc(sizeof *mirror);
    const uintptr_t memory = mirror ? starpu_malloc_on_node_flags(node, size_of(part), 0) : 0;
    if (!memory) {
        free(mirror);
        return NULL;
    }
    /* What StarPU counts as taken may be only its cache, which it empties when it needs to. */
    starpu_memory_allocate(node, size_of(part), STARPU_MEMORY_OVERFLOW);
    *mirror = (struct incr_mirror){.node = node, .part = part, .memory = memory};
    return mirror;
}

struct incr_mirror *incr_mirror_reserve(unsigned node, struct incr_part needed,
                                        struct incr_part wished, double limit_bytes)
{
    struct incr_mirror *mirror = mirrors;
    while (mirror && !(mirror->node == node && holds(mirror->part, needed)))
        mirror = mirror->next;
    if (mirror)
        unlink_mirror(mirror);
    else if (!(mirror = create(node, wished, limit_bytes)))
        return NULL;
    mirror->is_in_use = true;
    mirror->next = mirrors;
    mirrors = mirror;
    return mirror;
}
