#include "apps/incr/reports/terminal.h"

#include "apps/incr/print.h"
#include "apps/incr/reports/advice.h"
#include "apps/incr/reports/limits.h"

#include <math.h>
#include <string.h>

enum {
    COLUMNS = 80,
    INDENT = 5
};

void incr_print_verdict(const struct incr_report *report, FILE *stream)
{
    fprintf(stream, "%.0f tasks ran in %s. The lower bound is %s.\n", report->tasks,
            incr_duration_us(report->elapsed_us).letters,
            incr_duration_us(report->limits.bound_us).letters);
    if (report->limits.known)
        fprintf(stream, "Limited by %s: %s.\n", incr_cause_words(report->limits.cause).name,
                incr_limits_meaning(report).letters);
}

static void print_paragraph(const char *text, FILE *stream)
{
    for (int column = COLUMNS; *text; text += strspn(text, " ")) {
        struct incr_text word;
        const int length = (int)strcspn(text, " ");
        snprintf(word.letters, sizeof word.letters, "%.*s", length, text);
        if (column + 1 + length > COLUMNS)
            column = fprintf(stream, "\n%*s", INDENT - 1, "") - 1;
        column += fprintf(stream, " %s", incr_printable(word.letters).letters);
        text += length;
    }
    fputc('\n', stream);
}

void incr_print_advice(const struct incr_report *report, const char *heading, FILE *stream)
{
    json_auto_t *list = incr_advice(report);
    if (json_array_size(list))
        fprintf(stream, "%s:\n", heading);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *advice = json_array_get(list, i);
        const double gain_us = incr_figure_in(advice, "gain_us");
        fprintf(stream, "%*zu. %s", INDENT - 2, i + 1, incr_text_in(advice, "title").letters);
        if (!isnan(gain_us))
            fprintf(stream, " (gains at most %s, %.0f%%)", incr_duration_us(gain_us).letters,
                    100 * gain_us / report->elapsed_us);
        print_paragraph(json_string_value(json_object_get(advice, "text")), stream);
    }
}
