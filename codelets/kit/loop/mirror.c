#include "codelets/kit/loop/mirror.h"

#include <errno.h>
#include <stdlib.h>

/* A transfer by StarPU costs about as long as this many bytes take. */
static const size_t SMALL_FILL_BYTES = 256 << 10;

static struct incr_ranges missing_of(const struct incr_mirror *mirror, struct incr_bytes bytes)
{
    struct incr_ranges missing = {0};
    incr_ranges_add(&missing, bytes);
    for (int i = 0; i < mirror->valid.count; i++)
        incr_ranges_remove(&missing, mirror->valid.of[i]);
    return missing;
}

void incr_mirror_send_home(struct incr_mirror *mirror, struct incr_bytes bytes,
                           const struct incr_queue *queue)
{
    struct incr_queue own = {0};
    pthread_mutex_lock(&mirror->lock);
    for (int i = 0; i < mirror->newer.count; i++) {
        const struct incr_bytes part = incr_bytes_common(mirror->newer.of[i], bytes);
        if (incr_bytes_are_empty(part))
            continue;
        if (!queue) {
            own = mirror->driver->open(mirror->devid);
            queue = &own;
        }
        mirror->driver->copy_home(queue, mirror->memory, part.start - mirror->part.base,
                                  (void *)part.start, part.end - part.start);
    }
    if (own.driver)
        mirror->driver->close(&own);
    incr_ranges_remove(&mirror->newer, bytes);
    pthread_mutex_unlock(&mirror->lock);
}

void incr_mirror_forget(struct incr_mirror *mirror, struct incr_bytes bytes)
{
    pthread_mutex_lock(&mirror->lock);
    incr_ranges_remove(&mirror->valid, bytes);
    incr_ranges_remove(&mirror->newer, bytes);
    pthread_mutex_unlock(&mirror->lock);
}

uintptr_t incr_mirror_read(struct incr_mirror *mirror, struct incr_bytes bytes,
                           struct incr_fill fill, const struct incr_queue *queue)
{
    pthread_mutex_lock(&mirror->lock);
    if (fill.era == mirror->era)
        incr_ranges_add(&mirror->valid, fill.bytes);
    const struct incr_ranges missing = missing_of(mirror, bytes);
    for (const struct incr_bytes *part = missing.of; part < missing.of + missing.count; part++)
        mirror->driver->copy_in(queue, mirror->memory, part->start - mirror->part.base,
                                (const void *)part->start, part->end - part->start);
    incr_ranges_add(&mirror->valid, bytes);
    const uintptr_t memory = mirror->memory;
    pthread_mutex_unlock(&mirror->lock);
    return memory;
}

void incr_mirror_write(struct incr_mirror *mirror, struct incr_bytes bytes)
{
    pthread_mutex_lock(&mirror->lock);
    incr_ranges_add(&mirror->valid, bytes);
    incr_ranges_add(&mirror->newer, bytes);
    pthread_mutex_unlock(&mirror->lock);
}

/* ---- The mirror's memory ---- */

static bool take_memory(struct incr_mirror *mirror, int counting)
{
    const size_t size_bytes = incr_size_of(mirror->part);
    pthread_mutex_lock(&mirror->lock);
    if (!mirror->memory && starpu_memory_allocate(mirror->node, size_bytes, counting) == 0) {
        mirror->memory = starpu_malloc_on_node_flags(mirror->node, size_bytes, 0);
        mirror->era++;
        if (!mirror->memory)
            starpu_memory_deallocate(mirror->node, size_bytes);
    }
    const bool has_memory = mirror->memory;
    pthread_mutex_unlock(&mirror->lock);
    return has_memory;
}

static void evict(struct incr_mirror *mirror)
{
    pthread_mutex_lock(&mirror->lock);
    if (mirror->memory) {
        const struct incr_queue queue = mirror->driver->open(mirror->devid);
        /* StarPU frees all as it shuts down, when a loop that is left may have lost its arrays. */
        if (starpu_is_initialized())
            incr_mirror_send_home(mirror, mirror->part.bytes, &queue);
        mirror->driver->settle(&queue);
        mirror->driver->close(&queue);
        starpu_free_on_node_flags(mirror->node, mirror->memory, incr_size_of(mirror->part), 0);
        starpu_memory_deallocate(mirror->node, incr_size_of(mirror->part));
        mirror->memory = mirror->valid.count = mirror->newer.count = 0;
        mirror->era++;
    }
    pthread_mutex_unlock(&mirror->lock);
}

/* ---- As StarPU's data ----
 *
 * A mirror's own handle takes memory and copies nothing. A fill's copies, and takes no memory. */

struct datum {
    enum starpu_data_interface_id id;
    struct incr_mirror *owner, *filled; /* one of the two */
    struct incr_fill fill;
};

#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
static void register_datum(starpu_data_handle_t handle, int home, void *datum)
#else
static void register_datum(starpu_data_handle_t handle, unsigned home, void *datum)
#endif
{
    (void)home;
    for (unsigned node = 0; node < STARPU_MAXNODES; node++)
        *(struct datum *)starpu_data_get_interface_on_node(handle, node) = *(struct datum *)datum;
}

static starpu_ssize_t allocate_datum(void *datum, unsigned node)
{
    struct incr_mirror *owner = ((struct datum *)datum)->owner;
    if (!owner || owner->node != node)
        return 0;
    return take_memory(owner, 0) ? (starpu_ssize_t)incr_size_of(owner->part) : -ENOMEM;
}

static void free_datum(void *datum, unsigned node)
{
    struct incr_mirror *owner = ((struct datum *)datum)->owner;
    if (owner && owner->node == node)
        evict(owner);
}

static int copy_datum(void *source, unsigned from, void *target, unsigned to, void *transfer)
{
    struct incr_mirror *mirror = ((struct datum *)source)->filled;
    const struct incr_fill *fill = &((struct datum *)target)->fill;
    if (!mirror || mirror->node != to)
        return 0;
    pthread_mutex_lock(&mirror->lock);
    const int status = fill->era != mirror->era
                           ? 0
                           : starpu_interface_copy(fill->bytes.start, 0, from, mirror->memory,
                                                   fill->bytes.start - mirror->part.base, to,
                                                   fill->bytes.end - fill->bytes.start, transfer);
    pthread_mutex_unlock(&mirror->lock);
    return status;
}

static size_t copied_bytes(starpu_data_handle_t handle)
{
    const struct datum *datum = starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM);
    return datum->fill.bytes.end - datum->fill.bytes.start;
}

static size_t allocated_bytes(starpu_data_handle_t handle)
{
    const struct datum *datum = starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM);
    return datum->owner ? incr_size_of(datum->owner->part) : 0;
}

static uint32_t footprint(starpu_data_handle_t handle)
{
    return (uint32_t)copied_bytes(handle);
}

/* No datum can take over another's memory. StarPU 1.3 asks in spite of `dontcache`. */
static int are_alike(void *datum, void *other)
{
    (void)datum, (void)other;
    return 0;
}

static struct starpu_data_interface_ops operations = {
    .register_data_handle = register_datum,
    .allocate_data_on_node = allocate_datum,
    .free_data_on_node = free_datum,
    .copy_methods = &(const struct starpu_data_copy_methods){.any_to_any = copy_datum},
    .get_size = copied_bytes,
    .get_alloc_size = allocated_bytes,
    .footprint = footprint,
    .compare = are_alike,
    .interface_size = sizeof(struct datum),
    .dontcache = 1,
    .name = "loop mirror"};

static void number_interface(void)
{
    operations.interfaceid = starpu_data_interface_get_next_id();
}

static starpu_data_handle_t make_handle(struct datum datum)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, number_interface);
    datum.id = operations.interfaceid;
    starpu_data_handle_t handle = NULL;
    starpu_data_register(&handle, STARPU_MAIN_RAM, &datum, &operations);
    starpu_data_set_sequential_consistency_flag(handle, 0);
    return handle;
}

starpu_data_handle_t incr_mirror_fill(struct incr_mirror *mirror, struct incr_bytes bytes,
                                      struct incr_fill *fill)
{
    *fill = (struct incr_fill){0};
    pthread_mutex_lock(&mirror->lock);
    const struct incr_ranges missing = missing_of(mirror, bytes);
    size_t most_bytes = mirror->memory ? SMALL_FILL_BYTES : SIZE_MAX;
    for (const struct incr_bytes *part = missing.of; part < missing.of + missing.count; part++) {
        if (part->end - part->start > most_bytes) {
            most_bytes = part->end - part->start;
            *fill = (struct incr_fill){*part, mirror->era};
        }
    }
    pthread_mutex_unlock(&mirror->lock);
    return fill->era ? make_handle((struct datum){.filled = mirror, .fill = *fill}) : NULL;
}

struct incr_mirror *incr_mirror_create(int worker, struct incr_part part)
{
    struct incr_mirror *mirror = malloc(sizeof *mirror);
    if (!mirror)
        return NULL;
    *mirror = (struct incr_mirror){.driver = incr_driver_of(worker),
                                   .devid = starpu_worker_get_devid(worker),
                                   .node = starpu_worker_get_memory_node((unsigned)worker),
                                   .part = part,
                                   .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    mirror->handle = make_handle((struct datum){.owner = mirror});
    return mirror;
}

bool incr_mirror_allocate(struct incr_mirror *mirror)
{
    /* What StarPU counts as taken may be only its cache, which it empties when it needs to. */
    if (!take_memory(mirror, STARPU_MEMORY_OVERFLOW))
        return false;
    /* StarPU can evict only what it has fetched. */
    starpu_data_fetch_on_node(mirror->handle, mirror->node, 1);
    return true;
}

void incr_mirror_destroy(struct incr_mirror *mirror)
{
    if (!mirror)
        return;
    starpu_data_unregister_no_coherency(mirror->handle);
    evict(mirror);
    pthread_mutex_destroy(&mirror->lock);
    free(mirror);
}
