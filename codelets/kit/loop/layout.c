#include "codelets/kit/loop/layout.h"

#include <math.h>

enum {
    /* The longest part of a cut array is sought in steps of this fraction of its items. */
    SEARCH_STEPS = 16
};

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

const struct incr_loop_array *incr_offsets_of(const struct incr_loop_spec *spec, int array)
{
    for (int i = array; (spec->arrays[array].flags & INCR_CUT) && i-- > 0;)
        if (spec->arrays[i].flags & INCR_OFFSETS)
            return &spec->arrays[i];
    return NULL;
}

uint64_t incr_offset_at(const struct incr_loop_array *offsets, size_t index)
{
    return offsets->bytes == sizeof(uint32_t) ? ((const uint32_t *)offsets->data)[index]
                                              : ((const uint64_t *)offsets->data)[index];
}

struct incr_part incr_part_of_items(const struct incr_loop_spec *spec, int array, size_t first,
                                    size_t count)
{
    const struct incr_loop_array *self = &spec->arrays[array];
    const struct incr_loop_array *offsets = incr_offsets_of(spec, array);
    const uintptr_t data = (uintptr_t)self->data;
    if (count == 0)
        return (struct incr_part){data, {data, data}};
    if (!incr_is_split(self))
        return (struct incr_part){data, {data, data + self->bytes}};

    const size_t halo = spec->halos[array];
    size_t start = first - at_most(halo, first), end = at_most(first + count + halo, spec->items);
    const size_t lead = halo - (first - start);
    end += (self->flags & INCR_OFFSETS) != 0;
    if (offsets) {
        start = incr_offset_at(offsets, start) - incr_offset_at(offsets, 0);
        end = incr_offset_at(offsets, end) - incr_offset_at(offsets, 0);
    }
    return (struct incr_part){data + (start - lead) * self->bytes,
                              {data + start * self->bytes, data + end * self->bytes}};
}

struct incr_part incr_part_of_span(const struct incr_loop *loop, int array, struct incr_span span)
{
    const size_t first = at_most(span.first * loop->unit_items, loop->spec.items);
    return incr_part_of_items(&loop->spec, array, first,
                              at_most(span.units * loop->unit_items, loop->spec.items - first));
}

struct incr_piece incr_piece_of(struct incr_loop *loop, const struct incr_loop_worker *worker,
                                struct incr_span span)
{
    const size_t first = span.first * loop->unit_items;
    struct incr_piece piece = {first,
                               at_most(span.units * loop->unit_items, loop->spec.items - first),
                               loop->spec.columns, loop->spec.arg, .run = loop};
    for (int i = 0; i < loop->array_count; i++)
        piece.arrays[i] = worker && worker->partials[i]
                              ? worker->partials[i]
                              : (void *)incr_part_of_items(&loop->spec, i, first, piece.count).base;
    return piece;
}

struct incr_bytes incr_bytes_of_array(const struct incr_loop_spec *spec, int array)
{
    return incr_part_of_items(spec, array, 0, spec->items).bytes;
}

double incr_most_bytes(const struct incr_loop *loop, int array, uint64_t units)
{
    const struct incr_loop_spec *spec = &loop->spec;
    const struct incr_loop_array *self = &spec->arrays[array];
    const size_t items = at_most(units * loop->unit_items, spec->items);
    if (!incr_is_split(self))
        return (double)self->bytes;
    if (!(self->flags & INCR_CUT))
        return (double)self->bytes *
               (double)(items + 2 * spec->halos[array] + ((self->flags & INCR_OFFSETS) != 0));

    const uint64_t step = 1 + units / SEARCH_STEPS;
    double most = 0;
    for (uint64_t first = 0; first < loop->units; first += step) {
        const struct incr_bytes bytes =
            incr_part_of_span(loop, array, (struct incr_span){first, units + step - 1}).bytes;
        most = fmax(most, (double)(bytes.end - bytes.start));
    }
    return most;
}
