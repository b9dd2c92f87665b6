#include "apps/incr/compare/figure.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough of a line for a message. */
enum {
    MAX_QUOTED_BYTES = 240
};

struct incr_figure {
    const char *pattern;
    regex_t regex;
};

struct incr_figure *incr_figure_compile(const char *pattern)
{
    struct incr_figure *figure = incr_allocate(1, sizeof *figure);
    figure->pattern = pattern;
    const int error = regcomp(&figure->regex, pattern, REG_EXTENDED);
    if (error) {
        char reason[128];
        regerror(error, &figure->regex, reason, sizeof reason);
        incr_fail_usage("--figure '%s' is not a regular expression: %s", pattern, reason);
    }
    return figure;
}

const char *incr_figure_pattern(const struct incr_figure *figure)
{
    return figure->pattern;
}

void incr_figure_free(struct incr_figure *figure)
{
    if (figure)
        regfree(&figure->regex);
    free(figure);
}

/* A carriage return also ends a line, as in a progress display. */
static void visit_lines(const char *path, void (*visit)(char *line, void *search), void *search)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    char *buffer = NULL;
    size_t capacity = 0;
    while (getline(&buffer, &capacity, file) >= 0) {
        for (char *rest = buffer; rest;) {
            char *line = strsep(&rest, "\r\n");
            if (line[strspn(line, " \t")] != '\0')
                visit(line, search);
        }
    }
    free(buffer);
    fclose(file);
}

static double first_number(const char *text)
{
    const char *start = strpbrk(text, "0123456789");
    if (!start)
        return NAN;
    if (start > text && start[-1] == '.')
        start--;
    if (start > text && start[-1] == '-')
        start--;
    return strtod(start, NULL);
}

struct figure_search {
    const regex_t *regex;
    double value;
};

static void note_figure(char *line, void *data)
{
    struct figure_search *search = data;
    regmatch_t matches[2];
    if (regexec(search->regex, line, 2, matches, 0) != 0)
        return;
    const bool grouped = matches[1].rm_so >= 0;
    if (grouped)
        line[matches[1].rm_eo] = '\0';
    const double value = first_number(line + (grouped ? matches[1].rm_so : matches[0].rm_eo));
    if (!isnan(value))
        search->value = value;
}

double incr_figure_read(const struct incr_figure *figure, const char *path)
{
    struct figure_search search = {&figure->regex, NAN};
    visit_lines(path, note_figure, &search);
    return search.value;
}

struct line_search {
    const char *part;
    char *line;
};

static void note_line(char *line, void *data)
{
    struct line_search *search = data;
    if (!strstr(line, search->part))
        return;
    free(search->line);
    search->line = incr_format("%.*s", MAX_QUOTED_BYTES, line);
    /* Escape sequences would act on the user's terminal. */
    for (char *byte = search->line; *byte; byte++) {
        if (iscntrl((unsigned char)*byte))
            *byte = ' ';
    }
}

char *incr_last_line_with(const char *path, const char *part)
{
    struct line_search search = {part, NULL};
    visit_lines(path, note_line, &search);
    return search.line;
}
