#include "codelets/grid/fields.h"

#include <stdio.h>
#include <string.h>

static const unsigned KNOWN_FLAGS = 2 * INCR_GRID_NO_OUTPUT - 1;

static int declared_count(const struct incr_grid_spec *spec)
{
    int count = 0;
    while (count < INCR_GRID_MAX_FIELDS && spec->fields[count].name)
        count++;
    return count;
}

static const char *find_mistake_in_field(const struct incr_grid_field *fields, int number)
{
    const struct incr_grid_field *field = &fields[number];
    if (!*field->name || strlen(field->name) > INCR_GRID_MAX_NAME_BYTES)
        return "a field's name must have from 1 to 55 bytes";
    for (int earlier = 0; earlier < number; earlier++)
        if (strcmp(fields[earlier].name, field->name) == 0)
            return "two fields have the same name";
    if (field->flags & ~KNOWN_FLAGS)
        return "a field has an unknown flag";
    if (field->flags & INCR_GRID_CONSTANT && field->flags & INCR_GRID_PREVIOUS)
        return "a constant field has no previous time level";
    return NULL;
}

const char *incr_fields_mistake(const struct incr_grid_spec *spec)
{
    const int count = declared_count(spec);
    for (int number = count; number < INCR_GRID_MAX_FIELDS; number++)
        if (spec->fields[number].name || spec->fields[number].flags)
            return "every field must have a name";
    bool any_changes = count == 0;
    for (int number = 0; number < count; number++) {
        const char *mistake = find_mistake_in_field(spec->fields, number);
        if (mistake)
            return mistake;
        any_changes |= !(spec->fields[number].flags & INCR_GRID_CONSTANT);
    }
    if (!any_changes)
        return "all the fields are constant";
    if (spec->cpu && (count > 1 || spec->cpu_fields))
        return "`cpu` is for one field: set `cpu_fields` in its place";
    if (spec->cuda && (count > 1 || spec->cuda_fields))
        return "`cuda` is for one field: set `cuda_fields` in its place";
    return NULL;
}

void incr_fields_init(struct incr_fields *fields, const struct incr_grid_spec *spec)
{
    static const struct incr_grid_field usual = {"cells", INCR_GRID_PREVIOUS};
    const int count = declared_count(spec);
    *fields = (struct incr_fields){.count = count > 0 ? count : 1};
    for (int number = 0; number < fields->count; number++) {
        const struct incr_grid_field *declared = count > 0 ? &spec->fields[number] : &usual;
        const bool is_exchanged = !(declared->flags & (INCR_GRID_CONSTANT | INCR_GRID_NO_HALO));
        struct incr_field *field = &fields->list[number];
        snprintf(field->name, sizeof field->name, "%s", declared->name);
        field->flags = declared->flags;
        field->buffer = fields->buffer_count;
        field->halo_slot = is_exchanged ? fields->halo_count++ : -1;
        fields->buffer_count += incr_is_constant(field) ? 1 : 2;
    }
}

bool incr_flips_sign(const struct incr_field *field, unsigned mirrored_axes)
{
    return __builtin_parity(field->flags / INCR_GRID_ALONG_X & mirrored_axes);
}
