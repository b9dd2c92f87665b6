/* Matrix Market files. Their values do not come row by row, so they are loaded at opening. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "apps/arrays/number.h"
#include "apps/arrays/reader.h"

enum {
    MAX_WORDS = 6 /* one more than the banner has, to notice extra ones */
};

struct entry {
    size_t row;
    unsigned column;
    bool mirrored; /* implied by symmetry, not written in the file */
    double value;
};

struct market {
    bool coordinate, pattern;
    int mirror_sign;       /* 1 if symmetric, -1 if skew-symmetric, 0 if general */
    size_t listed;         /* values written in the file */
    double *values;        /* array format: as listed, column by column */
    struct entry *entries; /* coordinate format: sorted by row */
    size_t entry_count;
    double *row; /* one whole row of the file */
};

struct words {
    const char *word[MAX_WORDS];
    size_t count;
};

static struct words split_words(char *line)
{
    struct words words = {.count = 0};
    char *rest;
    for (const char *word = strtok_r(line, " \t", &rest); word && words.count < MAX_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words.word[words.count++] = word;
    return words;
}

/* Skips comments and blank lines. Gives no word at the end of the file. */
static struct words next_words(struct incr_input *input)
{
    while (incr_input_next_line(input)) {
        const struct words words = split_words(input->line);
        if (words.count > 0 && !strchr("%#", words.word[0][0]))
            return words;
    }
    return (struct words){.count = 0};
}

static bool is_count(const char *word, size_t *count)
{
    return incr_scan_count(&word, count) && *word == '\0';
}

static bool is_word(const char *word, const char *expected)
{
    return strcasecmp(word, expected) == 0;
}

static void parse_banner(struct incr_array *array)
{
    struct market *market = array->state;
    struct incr_input *input = &array->input;
    char *banner = NULL;
    while (!banner && incr_input_next_line(input))
        banner = strcasestr(input->line, "MatrixMarket");
    const struct words words = banner ? split_words(banner) : (struct words){.count = 0};
    if (words.count != 5 || !is_word(words.word[1], "matrix"))
        incr_input_fail(input,
                        "line %zu must be like \"%%%%MatrixMarket matrix coordinate real "
                        "general\"",
                        input->line_number);

    const char *format = words.word[2], *field = words.word[3], *symmetry = words.word[4];
    market->coordinate = is_word(format, "coordinate");
    market->pattern = market->coordinate && is_word(field, "pattern");
    market->mirror_sign = is_word(symmetry, "symmetric") - is_word(symmetry, "skew-symmetric");
    if (!market->coordinate && !is_word(format, "array"))
        incr_input_fail(input, "is \"%.40s\", not coordinate or array", format);
    if (!market->pattern && !is_word(field, "real") && !is_word(field, "double") &&
        !is_word(field, "integer") && !is_word(field, "unsigned-integer"))
        incr_input_fail(input, "is \"%.40s\", not real or integer", field);
    if (!market->mirror_sign && !is_word(symmetry, "general"))
        incr_input_fail(input, "is \"%.40s\", not general or symmetric", symmetry);
}

static void parse_size(struct incr_array *array)
{
    struct market *market = array->state;
    struct incr_input *input = &array->input;
    struct incr_array_shape shape = {.dimensions = 2};
    const struct words words = next_words(input);
    if (words.count != (market->coordinate ? 3 : 2) || !is_count(words.word[0], &shape.rows) ||
        !is_count(words.word[1], &shape.columns) ||
        (market->coordinate && !is_count(words.word[2], &market->listed)))
        incr_input_fail(input, "line %zu must give the numbers of %s", input->line_number,
                        market->coordinate ? "rows, columns and entries" : "rows and columns");
    incr_array_set_shape(array, shape);
    if (market->mirror_sign && shape.rows != shape.columns)
        incr_input_fail(input, "is called symmetric, but is %zu x %zu", shape.rows, shape.columns);

    const size_t n = shape.rows;
    if (!market->coordinate && !market->mirror_sign)
        market->listed = n * shape.columns;
    else if (!market->coordinate)
        market->listed = market->mirror_sign > 0 ? n * (n + 1) / 2 : n * (n - 1) / 2;
    /* A value takes at least a digit and a line end. */
    if (market->listed > input->size_bytes / 2)
        incr_input_fail(input, "is cut short: %zu bytes cannot hold %zu entries", input->size_bytes,
                        market->listed);
}

static void add_entry(struct incr_array *array, const struct words *words, double value)
{
    struct market *market = array->state;
    size_t row, column;
    if (!is_count(words->word[0], &row) || !is_count(words->word[1], &column) || row < 1 ||
        column < 1 || row > array->shape.rows || column > array->file_columns)
        incr_input_fail(&array->input,
                        "line %zu: (%.20s, %.20s) is not within (1, 1) to (%zu, %zu)",
                        array->input.line_number, words->word[0], words->word[1], array->shape.rows,
                        array->file_columns);
    market->entries[market->entry_count++] =
        (struct entry){row - 1, (unsigned)(column - 1), false, value};
    if (market->mirror_sign && row != column)
        market->entries[market->entry_count++] =
            (struct entry){column - 1, (unsigned)(row - 1), true, market->mirror_sign * value};
}

static void parse_value(struct incr_array *array, const struct words *words, size_t index)
{
    struct market *market = array->state;
    const struct incr_input *input = &array->input;
    const size_t expected = (market->coordinate ? 2 : 0) + (market->pattern ? 0 : 1);
    if (words->count != expected)
        incr_input_fail(input, "line %zu must hold %zu number%s", input->line_number, expected,
                        expected == 1 ? "" : "s");
    double value = 1;
    const char *text = words->word[expected - 1];
    if (!market->pattern && (strchr(text, ',') || !incr_text_to_number(text, &value)))
        incr_input_fail(input, "line %zu: \"%.40s\" is not a number", input->line_number, text);
    if (market->coordinate)
        add_entry(array, words, value);
    else
        market->values[index] = value;
}

static void load_values(struct incr_array *array)
{
    struct market *market = array->state;
    struct incr_input *input = &array->input;
    if (market->coordinate)
        market->entries =
            incr_input_allocate(&array->input, 2 * market->listed + 1, sizeof *market->entries);
    else
        market->values =
            incr_input_allocate(&array->input, market->listed + 1, sizeof *market->values);
    market->row = incr_input_allocate(&array->input, array->file_columns, sizeof *market->row);

    size_t count = 0;
    for (struct words words; (words = next_words(input)).count > 0;) {
        if (count == market->listed)
            incr_input_fail(input, "line %zu is beyond the %zu entries declared",
                            input->line_number, market->listed);
        parse_value(array, &words, count++);
    }
    if (count < market->listed)
        incr_input_fail(input, "is cut short: it has %zu of %zu entries", count, market->listed);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

/* Repeated entries add up, so a symmetric file that lists both triangles would double them. */
static void sort_entries(struct incr_array *array)
{
    struct market *market = array->state;
    qsort(market->entries, market->entry_count, sizeof *market->entries, compare_entries);
    for (size_t i = 1; i < market->entry_count; i++) {
        const struct entry *entry = &market->entries[i];
        if (compare_entries(entry - 1, entry) == 0 && entry[-1].mirrored != entry->mirrored)
            incr_input_fail(&array->input,
                            "is called symmetric, but lists both (%zu, %u) and (%u, %zu); "
                            "keep one triangle, or call it general",
                            entry->row + 1, entry->column + 1, entry->column + 1, entry->row + 1);
    }
}

static void expand_coordinate_row(const struct incr_array *array, size_t row)
{
    const struct market *market = array->state;
    size_t low = 0, high = market->entry_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (market->entries[middle].row < row)
            low = middle + 1;
        else
            high = middle;
    }
    memset(market->row, 0, array->file_columns * sizeof *market->row);
    for (; low < market->entry_count && market->entries[low].row == row; low++)
        market->row[market->entries[low].column] += market->entries[low].value;
}

static double array_value(const struct market *market, size_t rows, size_t row, size_t column)
{
    if (!market->mirror_sign)
        return market->values[column * rows + row];
    /* Only the lower triangle is listed, and its diagonal only if not skew. */
    const size_t skew = market->mirror_sign < 0;
    if (skew && row == column)
        return 0;
    const size_t i = row > column ? row : column, j = row > column ? column : row;
    const size_t column_start = j * (rows - skew) - j * (j - 1) / 2;
    return (row < column ? market->mirror_sign : 1) * market->values[column_start + i - j - skew];
}

static void read_market(struct incr_array *array, const struct incr_rows *rows)
{
    const struct market *market = array->state;
    for (size_t row = rows->first; row < rows->first + rows->count; row++) {
        if (market->coordinate)
            expand_coordinate_row(array, row);
        for (size_t i = 0; i < array->shape.columns; i++) {
            const size_t column = incr_array_file_column(array, i);
            const double value = market->coordinate
                                     ? market->row[column]
                                     : array_value(market, array->shape.rows, row, column);
            if (!incr_rows_store(rows, row, i, value))
                incr_array_refuse_value(array, row, column, value);
        }
    }
}

void incr_open_market(struct incr_array *array)
{
    const struct market *market = array->state =
        incr_input_allocate(&array->input, 1, sizeof *market);
    parse_banner(array);
    parse_size(array);
    load_values(array);
    if (market->coordinate)
        sort_entries(array);
    incr_pick_columns(array, array->selection.columns, NULL);
    incr_array_summarise(array, " from %zu entries", market->listed);
    array->read = read_market;
}
