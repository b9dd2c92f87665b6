/* What the subcommands that print figures share. */
#ifndef INCR_PRINT_H
#define INCR_PRINT_H

#include "scheduler/report/text.h"

/* Members of an object: NaN for a figure that is null, and "" for a text. */
double incr_figure_in(const json_t *object, const char *key);
struct incr_text incr_text_in(const json_t *object, const char *key);

/* The strings of a list, with commas between them. */
struct incr_text incr_joined(const json_t *names);

/* The width of a table's column: the longest text under `key`, or the key if that is longer. */
int incr_column_width(const json_t *objects, const char *key);

/* Takes over `item`, and ends the program if it is NULL, as a failed json_pack() gives. */
void incr_json_append(json_t *list, json_t *item);

enum incr_direction {
    INCR_FALLING = -1,
    INCR_RISING = 1
};

/* Likewise, but keeps the list in order of the figure under `key`, with nulls last. */
void incr_json_insert(json_t *list, const char *key, enum incr_direction order, json_t *item);

/* Shell commands that set the variables of an object. */
void incr_print_exports(json_t *variables);

void incr_print_json(const json_t *value);

#endif
