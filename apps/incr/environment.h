/* Changes to the environment of a program that `incr` starts. */
#ifndef INCR_ENVIRONMENT_H
#define INCR_ENVIRONMENT_H

#include <jansson.h>
#include <stdbool.h>

#define INCR_OUR_POLICY "incremental"

/* Starts as {0}. */
struct incr_environment {
    json_t *changes; /* an object of strings, with null for a variable to remove */
};

/* A later change replaces an earlier one. A NULL value removes the variable. */
void incr_environment_set(struct incr_environment *environment, const char *name,
                          const char *value);

/* Adds to a list with colons, unless the path is there already. */
void incr_environment_append(struct incr_environment *environment, const char *name,
                             const char *path);

/* The value that the program will see, or NULL. */
const char *incr_environment_get(const struct incr_environment *environment, const char *name);

void incr_environment_free(struct incr_environment *environment);

/* Makes STARPU_SCHED work with this policy, ours or one of StarPU's, without selecting it. */
void incr_environment_offer_policy(struct incr_environment *environment, const char *policy);

/* Selects it too, so that the launcher can tell whether it ran. Also turns StarPU's background
 * cleaner off, unless the user has a setting for it. */
void incr_environment_select_policy(struct incr_environment *environment, const char *policy);

/* If `asked`, or INCR_STRICT is 1, makes a program stop as soon as its StarPU has started without
 * our policy, and returns true. */
bool incr_environment_enforce(struct incr_environment *environment, bool asked);

#endif
