/* Text that a shell must read back as one word. `incr` uses it too. */
#ifndef INCR_STARPU_SHELL_WORD_H
#define INCR_STARPU_SHELL_WORD_H

#include <stdio.h>
#include <string.h>

static inline void incr_print_shell_word(FILE *stream, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
    if (*text && text[strspn(text, plain)] == '\0') {
        fputs(text, stream);
        return;
    }
    fputc('\'', stream);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stream);
        else
            fputc(*text, stream);
    }
    fputc('\'', stream);
}

#endif
