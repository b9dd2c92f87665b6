/* How the public spec structs grow, while other languages declare shorter ones.
 *
 * - A spec gets new fields only at its end, where zero means what the spec meant before. They must
 *   not fall in the padding that ended it. A struct inside a spec never grows: give the spec an
 *   array beside it.
 * - NAME(spec, ...) is an inline function in the header, which passes the size that the program was
 *   compiled with to NAME_sized(). That starts with incr_spec_read(). */
#ifndef INCR_KIT_SPEC_H
#define INCR_KIT_SPEC_H

#include <stdbool.h>
#include <stddef.h>

/* Copies the program's spec into ours, with zeros for the fields that it lacks. Returns false,
 * with a message that names `function`, if it is NULL or sets fields that ours lacks. */
bool incr_spec_read(const char *function, void *ours, size_t our_bytes, const void *theirs,
                    size_t their_bytes);

#endif
