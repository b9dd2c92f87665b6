/* A grid's fields: how the stencil uses each, and what its second copy holds. */
#ifndef INCR_GRID_FIELDS_H
#define INCR_GRID_FIELDS_H

#include <starpu_incremental_grid.h>

/* What is in the copy that the next step writes. */
enum incr_past {
    INCR_PAST_NONE,    /* nothing: the previous level is taken to equal the present one */
    INCR_PAST_STEPPED, /* the level before the last step */
    INCR_PAST_FILLED   /* the program's, which outlasts a fill of the present level */
};

struct incr_field {
    char name[INCR_GRID_MAX_NAME_BYTES + 1];
    unsigned flags;
    int buffer;    /* of `in` among a step's buffers; `out` is the next, unless it is constant */
    int halo_slot; /* its place in the boxes that tiles exchange, or -1 */
    /* No task reads these two. */
    enum incr_past past;
    double last_change; /* stands in for the previous level while there is none */
};

struct incr_fields {
    int count, buffer_count, halo_count;
    struct incr_field list[INCR_GRID_MAX_FIELDS];
};

/* Returns NULL, or what is wrong with the spec's fields. */
const char *incr_fields_mistake(const struct incr_grid_spec *spec);

void incr_fields_init(struct incr_fields *fields, const struct incr_grid_spec *spec);

static inline bool incr_is_constant(const struct incr_field *field)
{
    return field->flags & INCR_GRID_CONSTANT;
}

/* Whether the next step reads the second copy, so that it goes wherever the tile goes. */
static inline bool incr_carries_previous(const struct incr_field *field)
{
    return field->flags & INCR_GRID_PREVIOUS && field->past != INCR_PAST_NONE;
}

/* Whether the field changes its sign in the mirrors across those axes. */
bool incr_flips_sign(const struct incr_field *field, unsigned mirrored_axes);

#endif
