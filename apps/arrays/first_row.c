/* Numbers that name columns form a series: years, 0, 1, 2..., wavelengths, doses. A row of data
 * can too, so the row is also compared with the columns below it. */
#include "apps/arrays/first_row.h"

#include "apps/arrays/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROWS_BELOW = 100,
    FIRST_YEAR = 1500,
    LAST_YEAR = 2200,
    /* With fewer rows below, or fewer numbers in the series, a pattern is likely to be chance. */
    TELLING_ROWS = 5,
    TELLING_NUMBERS = 3
};

/* The cells of one column, in the first row or in those below it. */
struct cells {
    size_t filled, numbers;
    size_t plain, years; /* those written as digits alone, and the years among them */
    double least, greatest;
};

struct column {
    struct cells top, below;
};

struct evidence {
    size_t rows_below;
    size_t numbers;    /* in the first row; "each" below means each of these */
    bool has_label;    /* a cell that is no number */
    bool has_misfit;   /* such a cell stands above numbers */
    bool heads_text;   /* a number stands above text */
    bool is_monotonic; /* strictly */
    bool is_even;      /* the steps are equal */
    bool counts_from_0, is_years, years_below;
    bool heads_fractions; /* each is digits alone, and nothing below it is */
    bool stands_apart;    /* each heads fractions, or lies far outside the range below it */
};

static void note_cell(struct cells *cells, const char *text)
{
    double value = 0;
    cells->filled += *text != '\0';
    if (!incr_text_to_number(text, &value) && !incr_resembles_number(text))
        return;
    const bool is_plain = text[strspn(text, "-0123456789")] == '\0';
    cells->least = cells->numbers ? fmin(cells->least, value) : value;
    cells->greatest = cells->numbers ? fmax(cells->greatest, value) : value;
    cells->numbers++;
    cells->plain += is_plain;
    cells->years += is_plain && value >= FIRST_YEAR && value <= LAST_YEAR;
}

static void weigh_number(struct evidence *evidence, const struct column *column)
{
    const struct cells *top = &column->top, *below = &column->below;
    const double range = below->greatest - below->least;
    const bool heads_fractions = top->plain && !below->plain;
    evidence->counts_from_0 &= top->plain && top->least == (double)evidence->numbers;
    evidence->is_years &= top->years > 0;
    evidence->years_below |= below->numbers > 0 && below->years == below->numbers;
    evidence->heads_text |= below->filled > 0 && below->numbers == 0;
    evidence->heads_fractions &= heads_fractions;
    evidence->stands_apart &= heads_fractions || below->numbers == 0 ||
                              top->least < below->least - range ||
                              top->least > below->greatest + range;
    evidence->numbers++;
}

static struct evidence weigh(const struct column *columns, size_t count, size_t rows_below)
{
    struct evidence evidence = {.rows_below = rows_below};
    evidence.is_monotonic = evidence.is_even = evidence.counts_from_0 = evidence.is_years = true;
    evidence.heads_fractions = evidence.stands_apart = true;
    double last = 0, first_step = 0;
    for (size_t i = 0; i < count; i++) {
        const struct cells *top = &columns[i].top, *below = &columns[i].below;
        if (!top->numbers) {
            const bool is_label = top->filled || (i == 0 && below->filled);
            evidence.has_label |= is_label;
            evidence.has_misfit |= is_label && below->filled && below->numbers == below->filled;
            continue;
        }
        const double step = top->least - last;
        first_step = evidence.numbers == 1 ? step : first_step;
        evidence.is_monotonic &= evidence.numbers == 0 || step * first_step > 0;
        evidence.is_even &= evidence.numbers == 0 || fabs(step - first_step) < 1e-6 * fabs(step);
        last = top->least;
        weigh_number(&evidence, &columns[i]);
    }
    return evidence;
}

/* What pandas writes for columns that have no names. It writes no float as digits alone. */
static enum incr_first_row judge_count(const struct evidence *row)
{
    const bool is_sure = row->numbers >= TELLING_NUMBERS && row->heads_fractions;
    return is_sure || (row->heads_text && row->numbers > 1) ? INCR_ROW_IS_HEADER
                                                            : INCR_ROW_MAY_BE_HEADER;
}

static bool is_years_above_others(const struct evidence *row)
{
    return row->is_years && !row->years_below;
}

/* Such a row may also stand alone, or below a row of names for groups of columns. */
static bool is_labelled_years(const struct evidence *row)
{
    return row->has_label && row->numbers > 1 && row->is_monotonic && is_years_above_others(row);
}

static enum incr_first_row judge(const struct evidence *row)
{
    const enum incr_first_row otherwise =
        row->has_misfit ? INCR_ROW_IS_HEADER_OR_DAMAGED : INCR_ROW_IS_DATA;
    if (is_labelled_years(row) && row->stands_apart)
        return row->rows_below > 1 ? INCR_ROW_IS_HEADER : INCR_ROW_MAY_BE_HEADER;
    /* Without a label, years in no order are more likely values, such as a grid's boundary. */
    const bool may_be_years = is_years_above_others(row) && (row->is_monotonic || row->has_label);
    if (row->rows_below == 0 || row->numbers == 0)
        return otherwise;
    if (may_be_years && (row->numbers > 1 || row->stands_apart))
        return INCR_ROW_MAY_BE_HEADER;
    if (!row->is_monotonic)
        return otherwise;
    if (row->counts_from_0 && !row->has_label)
        return judge_count(row);
    const bool is_series = row->numbers + row->has_label >= TELLING_NUMBERS;
    const bool is_unlike =
        row->heads_fractions || (row->stands_apart && row->rows_below >= TELLING_ROWS);
    const bool is_scale = row->has_label && row->is_even && row->numbers > TELLING_NUMBERS;
    return (is_series && is_unlike) || is_scale ? INCR_ROW_MAY_BE_HEADER : otherwise;
}

int incr_judge_first_row(struct incr_table *table, const char *path, size_t line,
                         bool is_below_header, enum incr_first_row *verdict,
                         struct incr_file_error *error)
{
    struct incr_table_row row;
    int status = 0;
    *verdict = INCR_ROW_IS_DATA;
    do
        status = incr_table_next(table, &row, error);
    while (status > 0 && row.line < line);
    if (status <= 0)
        return status;
    const size_t count = row.width;
    struct column *columns = calloc(count, sizeof *columns);
    if (!columns)
        return incr_file_fail(error, path, "out of memory");
    for (size_t i = 0; i < count; i++)
        note_cell(&columns[i].top, row.cells[i]);

    size_t rows_below = 0;
    for (; rows_below < MAX_ROWS_BELOW && (status = incr_table_next(table, &row, error)) > 0;
         rows_below++)
        for (size_t i = 0; i < count && i < row.width; i++)
            note_cell(&columns[i].below, row.cells[i]);
    const struct evidence evidence = weigh(columns, count, rows_below);
    if (!is_below_header)
        *verdict = judge(&evidence);
    else if (rows_below > 0 && is_labelled_years(&evidence) &&
             (evidence.stands_apart || evidence.numbers >= TELLING_NUMBERS))
        *verdict = INCR_ROW_MAY_BE_HEADER;
    free(columns);
    incr_table_rewind(table);
    return status < 0 ? -1 : 0;
}
