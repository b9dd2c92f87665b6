#include "scheduler/report/text.h"

#include <math.h>
#include <string.h>

struct incr_text incr_duration(double seconds)
{
    struct incr_text text = {"-"};
    const int unit = (seconds < 0.9995) + (seconds < 0.9995e-3);
    if (isfinite(seconds))
        snprintf(text.letters, sizeof text.letters,
                 seconds >= 999.5 && seconds < 1e9 ? "%.0f %s" : "%.3g %s",
                 seconds * pow(1e3, unit), (const char *[]){"s", "ms", "us"}[unit]);
    return text;
}

struct incr_text incr_duration_us(double time_us)
{
    return incr_duration(time_us / 1e6);
}

size_t incr_cut_bytes(const char *text, size_t most_bytes)
{
    size_t bytes = strnlen(text, most_bytes);
    while (bytes > 0 && incr_is_inside_letter(text[bytes]))
        bytes--;
    return bytes;
}

struct incr_text incr_printable(const char *name)
{
    struct incr_text text = {""};
    const size_t bytes = incr_cut_bytes(name, sizeof text.letters - 1);
    for (size_t i = 0, length = 0; i < bytes; i++) {
        /* UTF-8 has controls of its own, from U+0080 to U+009F. */
        const bool is_wide_control = name[i] == '\xc2' && (name[i + 1] & 0xE0) == 0x80;
        const bool is_control = (unsigned char)name[i] < ' ' || name[i] == '\x7f';
        text.letters[length++] = (char)(is_control || is_wide_control ? '?' : name[i]);
        i += is_wide_control;
    }
    return text;
}

json_t *incr_json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    char *ascii = string || !text ? NULL : strdup(text);
    for (char *byte = ascii; byte && *byte; byte++)
        if ((unsigned char)*byte > 0x7F)
            *byte = '?';
    string = string ? string : json_string(ascii);
    free(ascii);
    return string;
}

json_t *incr_json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}
