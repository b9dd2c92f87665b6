/* Names and figures as text, for the policy's summary and report and for `incr`. */
#ifndef INCR_REPORT_TEXT_H
#define INCR_REPORT_TEXT_H

#include <jansson.h>
#include <stdbool.h>

/* Small enough to return, so that it can be made inside the arguments of printf. */
struct incr_text {
    char letters[256];
};

/* "1.23 ms", or "-" if it is not finite. */
struct incr_text incr_duration(double seconds);
struct incr_text incr_duration_us(double time_us);

/* A name from a program or a file, with nothing that could break a table or steer the terminal. */
struct incr_text incr_printable(const char *name);

static inline bool incr_is_inside_letter(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The length of the text, cut to `most_bytes` or less between two UTF-8 letters. */
size_t incr_cut_bytes(const char *text, size_t most_bytes);

/* A string, or null for NULL. JSON holds only UTF-8, so other text keeps just its ASCII. */
json_t *incr_json_text(const char *text);

/* A number, or null if it is not finite. */
json_t *incr_json_figure(double value);

#endif
