/* StarPU writes the names of tasks and data into a Paje trace as they are, so a space, a quote or a
 * line end in one breaks the trace, and so does an empty one, or one that is taken. This copies
 * records with such names mended. */
#ifndef INCR_TRACE_NAMES_H
#define INCR_TRACE_NAMES_H

#include <jansson.h>
#include <stdio.h>

struct incr_odd_name {
    const char *raw; /* in the trace's text */
    size_t length;
    char *safe;
};

/* Starts as {0}. */
struct incr_odd_names {
    size_t count;
    struct incr_odd_name *items;
    json_t *taken; /* its keys are the aliases of the workers' states so far */
};

/* Copies the record at `text`, which may take several lines, and returns the start of the next.
 * The text must end in a zero byte, and outlive `names`. */
const char *incr_copy_record(struct incr_odd_names *names, const char *text, FILE *stream);

void incr_odd_names_free(struct incr_odd_names *names);

/* The name as it may stand between Paje's double quotes. To be released by free(). */
char *incr_paje_text(const char *name, size_t length);

#endif
