#include "apps/incr/compare/figure.h"

#include "apps/common/memory.h"
#include "apps/incr/print.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A carriage return also ends a line, as in a progress display. After the last, closes the file. */
static char *next_line(FILE *file)
{
    char *line = NULL;
    if (file && (fscanf(file, "%*[\r\n]") == EOF || fscanf(file, "%m[^\r\n]", &line) != 1))
        fclose(file);
    return line;
}

static double first_number(const char *text)
{
    const char *start = strpbrk(text, "0123456789");
    if (!start)
        return NAN;
    start -= start > text && start[-1] == '.';
    start -= start > text && start[-1] == '-';
    return strtod(start, NULL);
}

double incr_figure_read(const regex_t *pattern, const char *path)
{
    double figure = NAN;
    FILE *file = fopen(path, "re");
    for (char *line; (line = next_line(file)); free(line)) {
        regmatch_t matches[2];
        if (regexec(pattern, line, 2, matches, 0) != 0)
            continue;
        const bool grouped = matches[1].rm_so >= 0;
        if (grouped)
            line[matches[1].rm_eo] = '\0';
        const double value = first_number(line + (grouped ? matches[1].rm_so : matches[0].rm_eo));
        figure = isnan(value) ? figure : value;
    }
    return figure;
}

char *incr_last_line_with(const char *path, const char *part)
{
    struct incr_text last = {""};
    FILE *file = fopen(path, "re");
    for (char *line; (line = next_line(file)); free(line))
        if (line[strspn(line, " \t")] && strstr(line, part))
            last = incr_printable(line);
    return *last.letters ? incr_format("%s", last.letters) : NULL;
}
