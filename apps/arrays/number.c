#include "apps/arrays/number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define TYPOGRAPHIC_MINUS "\xE2\x88\x92"

bool incr_text_to_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    if (*end == '\0')
        return end != text;

    char respelled[128];
    const size_t length = strlen(text);
    if (length >= sizeof respelled)
        return false;
    memcpy(respelled, text, length + 1);
    for (char *c = respelled; (c = strpbrk(c, ",dD")); c++)
        *c = *c == ',' ? '.' : 'e';
    *value = strtod(respelled, &end);
    return *end == '\0';
}

bool incr_scan_count(const char **text, size_t *count)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *count = strtoul(*text, &end, 10);
    *text = end;
    return true;
}

bool incr_is_spreadsheet_error(const char *text)
{
    if (strncmp(text, "Err:", 4) == 0 || strcmp(text, "#Error") == 0)
        return true;
    if (text[0] != '#')
        return false;
    const unsigned char first = (unsigned char)text[1];
    return (isupper(first) || !isascii(first)) &&
           (strchr("!?", text[strlen(text) - 1]) || !strpbrk(text, "abcdefghijklmnopqrstuvwxyz"));
}

bool incr_resembles_number(const char *text)
{
    static const char *const missing[] = {"n/a",     "na", "null", "none", "missing",
                                          "unknown", "?",  "-",    "--",   "."};
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++)
        if (strcasecmp(text, missing[i]) == 0)
            return true;
    if (incr_is_spreadsheet_error(text) ||
        strncmp(text, TYPOGRAPHIC_MINUS, strlen(TYPOGRAPHIC_MINUS)) == 0)
        return true;

    /* Names begin with a letter or are mostly letters; bytes beyond ASCII count as letters. */
    size_t digits = 0, letters = 0;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (c[0] == 0xEF && c[1] == 0xBC && c[2] >= 0x90 && c[2] <= 0x99)
            digits += 6; /* a full-width one, with room for its own bytes and a point's */
        digits += isdigit(*c) != 0;
        letters += isalpha(*c) || !isascii(*c);
    }
    return !isalpha((unsigned char)text[0]) && digits > 0 && digits >= letters;
}

bool incr_mark_is_ambiguous(const char *text, char mark)
{
    text += strspn(text, "+-");
    const size_t before = strspn(text, DIGITS);
    if (before < 1 || before > 3 || text[0] == '0' || text[before] != mark)
        return false;
    const char *after = text + before + 1;
    return strspn(after, DIGITS) == 3 && after[3] == '\0';
}
