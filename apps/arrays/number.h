/* Numbers as people's programs spell them. */
#ifndef INCR_ARRAYS_NUMBER_H
#define INCR_ARRAYS_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

/* Whether all of `text` is one number. A decimal comma, Fortran's 1.5D+03, NaN and infinity are
 * numbers here: the caller decides whether to allow them. */
bool incr_text_to_number(const char *text, double *value);

/* Reads the digits at *text and moves past them. False if there are none. A count too large for
 * size_t becomes SIZE_MAX. */
bool incr_scan_count(const char **text, size_t *count);

/* Whether `text` is what a spreadsheet writes where a formula failed, in any language. */
bool incr_is_spreadsheet_error(const char *text);

/* Whether `text`, though no number, stands where one was meant: "1.2x", "$12", "n/a", "#REF!". */
bool incr_resembles_number(const char *text);

/* Whether `text` has a `mark` that could set off decimals or thousands, as in "1,234". */
bool incr_mark_is_ambiguous(const char *text, char mark);

#endif
