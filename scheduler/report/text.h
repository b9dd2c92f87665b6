/* Names that come from a program or a user, cut short or made fit for a terminal. */
#ifndef INCR_REPORT_TEXT_H
#define INCR_REPORT_TEXT_H

#include <stdbool.h>
#include <string.h>

static inline bool incr_is_inside_letter(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The length of the text, cut to `most_bytes` or less between two UTF-8 letters. */
static inline size_t incr_cut_bytes(const char *text, size_t most_bytes)
{
    size_t bytes = strnlen(text, most_bytes);
    while (bytes > 0 && incr_is_inside_letter(text[bytes]))
        bytes--;
    return bytes;
}

/* As much as fits in `room_bytes`, with nothing that could break a table or steer the terminal. */
static inline void incr_copy_printable(char *copy, size_t room_bytes, const char *name)
{
    const size_t bytes = incr_cut_bytes(name, room_bytes - 1);
    for (size_t i = 0; i < bytes; i++) {
        /* UTF-8 has controls of its own, from U+0080 to U+009F. */
        const bool is_wide_control = name[i] == '\xc2' && (name[i + 1] & 0xE0) == 0x80;
        const bool is_control = (unsigned char)name[i] < ' ' || name[i] == '\x7f';
        *copy++ = (char)(is_control || is_wide_control ? '?' : name[i]);
        i += is_wide_control;
    }
    *copy = '\0';
}

#endif
