#include "apps/tridiag/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* A letter means something only beside its fellows: d is Thomas's right side, and LAPACK's
 * diagonal. */
static const char *const CONVENTIONS[][INPUTS] = {
    {" lower low sub below dl l ", " diagonal diag main d ", " upper up super sup above du u ",
     " right rightside righthandside rhs b r "},
    {" a ", " b ", " c ", " d r rhs "},
};

/* Ignores case, punctuation, a unit in brackets, and the ending of "sub-diagonal". */
static bool is_among(const char *name, const char *words)
{
    char word[32] = " ";
    size_t length = 1;
    for (; *name && !strchr("([", *name) && length + 2 < sizeof word; name++)
        if (isalnum((unsigned char)*name))
            word[length++] = (char)tolower((unsigned char)*name);
    const char *ending = strstr(word + 2, "diag");
    if (ending && (strcmp(ending, "diag") == 0 || strcmp(ending, "diagonal") == 0))
        length = (size_t)(ending - word);
    snprintf(word + length, 2, " ");
    return strstr(words, word);
}

enum naming find_inputs(const char *const *names, size_t count, size_t places[INPUTS])
{
    enum naming naming = UNNAMED;
    for (size_t i = 0; i < count; i++)
        if (*names[i] && !isdigit((unsigned char)names[i][strlen(names[i]) - 1]))
            naming = NAMED_IN_OTHER_WORDS;
    for (size_t c = 0; c < sizeof CONVENTIONS / sizeof *CONVENTIONS; c++) {
        size_t known = 0, unique = 0;
        for (size_t input = 0; input < INPUTS; input++) {
            size_t matches = 0;
            for (size_t i = 0; i < count; i++)
                if (is_among(names[i], CONVENTIONS[c][input]) && ++matches)
                    places[input] = i;
            known += matches > 0;
            unique += matches == 1;
        }
        if (unique == INPUTS)
            return NAMED;
        naming = known > 1 ? NAMED_IN_PART : naming;
    }
    return naming;
}
