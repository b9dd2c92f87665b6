/* Where files are. The results are to be released by free(). */
#ifndef INCR_PLACES_H
#define INCR_PLACES_H

/* The absolute path of one of our libraries: in the build tree if `incr` runs from there, else in
 * that folder under the installed libraries. Ends the program if it is missing. */
char *incr_find_library(const char *name, const char *installed_folder);

/* A name in the temporary folder, for mkstemp or mkdtemp to complete. */
char *incr_temporary_template(void);

/* Removes a folder and what it holds, without following symbolic links. */
void incr_remove_tree(const char *path);

#endif
