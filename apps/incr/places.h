/* Where files are. */
#ifndef INCR_PLACES_H
#define INCR_PLACES_H

#include <limits.h>

/* Returned by value, so that it can be made inside the arguments of a call. */
struct incr_place {
    char path[PATH_MAX];
};

/* Ends the program if the path is too long. */
struct incr_place incr_place(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The absolute path of one of our libraries: in the build tree if `incr` runs from there, else in
 * that folder under the installed libraries. Ends the program if it is missing. */
struct incr_place incr_find_library(const char *name, const char *installed_folder);

/* The folder that holds the Python package, or "" if there is none or Python finds it unasked. */
struct incr_place incr_find_python_site(void);

/* A name in the temporary folder, for mkstemp or mkdtemp to complete. To be released by free(). */
char *incr_temporary_template(void);

/* Makes the folder and its parents, and returns its absolute path. Errors end the program. */
struct incr_place incr_make_folder(const char *path);

/* Removes a folder and what it holds, without following symbolic links. */
void incr_remove_tree(const char *path);

#endif
