/* Errs towards data: a title taken for data is an error that the user sees, while data taken for a
 * title would be lost in silence. */
#include "apps/arrays/layout.h"

#include "apps/arrays/number.h"

#include <string.h>

enum {
    SAMPLE_ROWS = 100,
    FIRST_YEAR = 1500,
    LAST_YEAR = 2200,
    /* With fewer rows below, or fewer cells in a series, a pattern is likely to be chance. */
    TELLING_ROWS = 5,
    TELLING_CELLS = 3
};

/* A tally of a row, or of a part of a column. */
struct cells {
    size_t filled, numbers, words; /* what resembles a number is neither a number nor a word */
    size_t plain, years;           /* numbers written as digits alone, and the years among them */
    double least, greatest;
};

struct search {
    struct incr_table *table;
    struct incr_layout *layout;
    size_t names_line; /* given by the user, or pandas's; what lies above it is skipped */
    size_t rows_below;
    struct column {
        struct cells top, below; /* in the first row with a number, and in the rows below it */
    } * columns;
};

static void tally(struct cells *cells, const char *text)
{
    double value;
    cells->filled += *text != '\0';
    if (!incr_text_to_number(text, &value)) {
        cells->words += *text && !incr_resembles_number(text);
        return;
    }
    const bool is_plain = text[strspn(text, "-0123456789")] == '\0';
    cells->least = cells->numbers ? fmin(cells->least, value) : value;
    cells->greatest = cells->numbers ? fmax(cells->greatest, value) : value;
    cells->numbers++;
    cells->plain += is_plain;
    cells->years += is_plain && value >= FIRST_YEAR && value <= LAST_YEAR;
}

static struct cells tally_row(const struct incr_table_row *row)
{
    struct cells cells = {0};
    for (size_t i = 0; i < row->width; i++)
        tally(&cells, row->cells[i]);
    return cells;
}

static bool starts_with_number(const struct incr_table_row *row)
{
    struct cells first = {0};
    for (size_t i = 0; i < row->width && !first.filled; i++)
        tally(&first, row->cells[i]);
    return first.numbers;
}

/* Moves to the next row from `line` on. Comments are told by the table's shape, once it is known.
 */
static bool next(struct search *search, size_t line)
{
    const struct incr_table_shape shape = search->layout->shape;
    const struct incr_table_row *row = &search->table->row;
    while (incr_table_next(search->table))
        if (row->line >= line && !(shape.cells && incr_is_comment(row, shape)))
            return true;
    return false;
}

/* The table is as wide as the rows that hold most of the numbers, by Boyer and Moore's vote. Lines
 * that may be comments count only if there are no others. */
static void find_shape(struct search *search)
{
    struct incr_table_shape shapes[2] = {0};
    size_t leads[2] = {0};
    for (size_t rows = 0; rows < SAMPLE_ROWS && next(search, search->names_line + 1);) {
        const struct incr_table_row *row = &search->table->row;
        const struct cells cells = tally_row(row);
        const size_t votes = cells.filled - cells.words, marked = row->mark != INCR_UNMARKED;
        struct incr_table_shape *shape = &shapes[marked];
        if (!votes || row->mark == INCR_MARK_APART)
            continue;
        rows += !marked;
        if (row->count == shape->cells) {
            shape->width = row->width > shape->width ? row->width : shape->width;
            leads[marked] += votes;
        } else if (votes >= leads[marked]) {
            *shape = (struct incr_table_shape){row->count, row->width};
            leads[marked] = votes - leads[marked];
        } else {
            leads[marked] -= votes;
        }
    }
    search->layout->shape = shapes[shapes[0].cells == 0];
}

/* Finds the first row that is surely no title, and tallies the columns from there on. */
static void tally_columns(struct search *search)
{
    struct incr_layout *layout = search->layout;
    const struct incr_table_row *row = &search->table->row;
    incr_input_rewind(search->table->input);
    memset(search->columns, 0, layout->shape.cells * sizeof *search->columns);
    layout->data_line = search->rows_below = 0;
    while (search->rows_below < SAMPLE_ROWS && next(search, search->names_line + 1)) {
        if (layout->data_line)
            search->rows_below++;
        else if (starts_with_number(row) ||
                 (incr_row_fits(row->width, layout->shape) && tally_row(row).numbers))
            layout->data_line = row->line;
        for (size_t i = 0; layout->data_line && i < layout->shape.cells; i++)
            tally(search->rows_below ? &search->columns[i].below : &search->columns[i].top,
                  incr_table_cell(row, i));
    }
}

/* Only a word above a column of numbers shows that a row is no data with its values missing. */
static bool heads_numbers(const struct search *search)
{
    for (size_t i = 0; i < search->table->row.width && i < search->layout->shape.cells; i++) {
        const struct column *column = &search->columns[i];
        struct cells cell = {0};
        tally(&cell, search->table->row.cells[i]);
        if (cell.words &&
            column->top.numbers + column->below.numbers > column->top.words + column->below.words)
            return true;
    }
    return false;
}

/* A spreadsheet pads a title with separators, so one filled cell is no header. The line just above
 * the data may lack its last names. */
static bool has_every_name(const struct incr_table_row *row, struct cells cells,
                           const struct incr_layout *layout)
{
    if (incr_row_fits(row->width, layout->shape))
        return cells.filled > 1 || layout->shape.width <= 2;
    return row->count == layout->shape.cells && cells.filled > 1 && !cells.numbers &&
           row->line + 1 == layout->data_line && !layout->header_line;
}

/* Finds the header: of several rows (groups, names, units), the fullest. Below them, a row that may
 * be damaged data starts the data. Returns whether the header is short and may be a title. */
static bool read_heading(struct search *search)
{
    struct incr_layout *layout = search->layout;
    const struct incr_table_shape shape = layout->shape;
    const struct incr_table_row *row = &search->table->row;
    size_t most_filled = 0, damaged_line = 0, short_line = 0;
    incr_input_rewind(search->table->input);
    while (next(search, search->names_line) && row->line < layout->data_line) {
        const struct cells cells = tally_row(row);
        const bool is_given = row->line == search->names_line;
        /* In a lone column, "about 1.5" below a name is no second name. */
        const bool is_lone_value =
            most_filled && shape.width == 1 && strpbrk(row->cells[row->width - 1], "0123456789");
        const bool is_words = is_given || (heads_numbers(search) && !is_lone_value &&
                                           2 * cells.numbers <= cells.filled);
        if (is_words && has_every_name(row, cells, layout)) {
            layout->header_line = cells.filled >= most_filled ? row->line : layout->header_line;
            most_filled = cells.filled > most_filled ? cells.filled : most_filled;
            damaged_line = 0;
        } else if (row->count + 1 == shape.cells && (is_given || cells.words == cells.filled) &&
                   row->line + 1 == layout->data_line && !layout->header_line) {
            short_line = row->line;
        } else if (!is_words && !damaged_line &&
                   (row->count == shape.cells || cells.words < cells.filled)) {
            damaged_line = row->line;
        }
    }
    layout->data_line = damaged_line ? damaged_line : layout->data_line;
    if (!short_line || damaged_line)
        return false;
    layout->header_line = short_line;
    layout->header_is_short = true;
    return short_line != search->names_line && !row->has_quoted_label;
}

/* What the first row's numbers are like. Each flag holds for all of them. */
struct series {
    size_t numbers;
    bool has_label, has_misfit; /* a cell that is no number; the same, above numbers */
    bool is_monotonic, is_even, counts_from_0;
    bool is_years; /* and the values below are not */
    bool heads_fractions, stands_apart;
};

static struct series weigh_first_row(const struct search *search)
{
    struct series row = {0, false, false, true, true, true, true, true, true};
    double last = 0, first_step = 0;
    for (size_t i = 0; i < search->layout->shape.cells; i++) {
        const struct cells *top = &search->columns[i].top, *below = &search->columns[i].below;
        if (!top->numbers) {
            const bool is_label = top->words || (i == 0 && !top->filled && below->filled);
            row.has_label |= is_label;
            row.has_misfit |= is_label && below->numbers && !below->words;
            continue;
        }
        const double value = top->least, step = value - last;
        const double range = below->greatest - below->least;
        first_step = row.numbers == 1 ? step : first_step;
        row.is_monotonic &= row.numbers == 0 || step * first_step > 0;
        row.is_even &= row.numbers == 0 || fabs(step - first_step) < 1e-6 * fabs(step);
        row.counts_from_0 &= top->plain && value == (double)row.numbers;
        row.is_years &= top->years && (!below->numbers || below->years < below->numbers);
        row.heads_fractions &= top->plain && !below->plain;
        row.stands_apart &= (top->plain && !below->plain) || !below->numbers ||
                            value < below->least - range || value > below->greatest + range;
        last = value;
        row.numbers++;
    }
    return row;
}

/* Numbers that name columns form a series: years, 0, 1, 2..., wavelengths, doses. */
static bool may_be_header(const struct search *search, bool has_chosen_columns)
{
    const struct series row = weigh_first_row(search);
    const bool is_long = row.numbers >= TELLING_CELLS;
    if (search->rows_below == 0)
        return false;
    if (search->layout->header_line && !search->layout->header_is_short)
        return row.has_label && row.is_years && row.is_monotonic && row.numbers > 1 &&
               (row.stands_apart || is_long);
    /* Where such a column is read, its cell is an error anyway. */
    if (row.has_misfit && (has_chosen_columns || !search->columns[0].top.filled) && row.numbers > 0)
        return true;
    /* Without a label, years in no order are more likely values, such as a grid's boundary. */
    if (row.is_years && (row.is_monotonic || row.has_label) &&
        (row.numbers > 1 || row.stands_apart))
        return true;
    const bool is_unlike =
        row.heads_fractions || (row.stands_apart && search->rows_below >= TELLING_ROWS);
    return row.is_monotonic && ((row.counts_from_0 && !row.has_label) ||
                                (is_unlike && row.numbers + row.has_label >= TELLING_CELLS) ||
                                (row.has_label && row.is_even && row.numbers > TELLING_CELLS));
}

/* pandas heads a frame that has no names with ",0,1,2", and numbers its rows likewise. */
static bool is_numbered_frame(const struct search *search)
{
    const struct cells *labels = &search->columns[0].below;
    return !search->columns[0].top.filled && weigh_first_row(search).counts_from_0 &&
           labels->plain == search->rows_below && labels->least == 0 &&
           labels->greatest + 1 == (double)search->rows_below;
}

/* Returns a line that may be a header or not, or 0. */
static size_t search_rows(struct search *search, struct incr_selection selection)
{
    struct incr_layout *layout = search->layout;
    tally_columns(search);
    if (!selection.header_line && is_numbered_frame(search)) {
        search->names_line = layout->data_line;
        tally_columns(search);
    }
    const size_t first_line = layout->data_line;
    if (!first_line)
        return 0;
    if (read_heading(search) && !selection.columns) {
        const struct column *labels = &search->columns[0];
        if (!selection.header_line && layout->shape.cells > 2 &&
            labels->top.plain + labels->below.plain > search->rows_below)
            return layout->header_line;
        layout->header_line = layout->header_is_short = 0;
    }
    const bool is_settled = selection.header_line || search->names_line;
    return !is_settled && may_be_header(search, selection.columns != NULL) ? first_line : 0;
}

struct incr_layout incr_find_layout(struct incr_array *array)
{
    const char *option = array->selection.header_option;
    const size_t given = array->selection.header_line;
    struct incr_layout layout = {0};
    struct search search = {&array->table, &layout,
                            .names_line = given == INCR_NO_HEADER ? 0 : given};
    find_shape(&search);
    search.columns = incr_input_allocate(&array->input, layout.shape.cells, sizeof *search.columns);
    const size_t line = layout.shape.cells ? search_rows(&search, array->selection) : 0;
    if (!layout.data_line)
        incr_input_fail(&array->input, "has no row of numbers%s",
                        search.names_line ? " below its header" : "");
    if (line)
        incr_input_fail(&array->input,
                        "cannot tell whether line %zu is a header %s; give %s %zu if it names the "
                        "columns, or else %s none",
                        line, line < layout.data_line ? "above row labels or a title" : "or data",
                        option, line, option);
    return layout;
}
