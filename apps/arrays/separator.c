#include "apps/arrays/separator.h"

#include <string.h>

enum {
    SAMPLE_LINES = 200,
    /* Titles may hold any punctuation, so a line of only numbers outvotes several of them. */
    NUMERIC_LINE_VOTES = 16
};

/* In order of precedence: "1,5; 2,5" is divided by its semicolon. */
enum separator {
    SEMICOLON,
    TAB,
    COMMA,
    SPACE,
    ONE_COLUMN,
    SEPARATOR_COUNT
};

/* A spreadsheet writes #N/A, #DIV/0! or #NAME? where a number failed: that row is data. */
static bool is_spreadsheet_error(const char *text)
{
    const size_t length = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    const char after = text[1 + length];
    return strncmp(text, "#N/A", 4) == 0 || (length > 0 && (after == '!' || after == '?'));
}

const char *incr_comment_text(const char *line)
{
    line += strspn(line, " \t");
    if ((line[0] == '#' && !is_spreadsheet_error(line)) || line[0] == '%')
        return line + 1;
    return strncmp(line, "//", 2) == 0 ? line + 2 : NULL;
}

static enum separator separator_of_line(const char *line)
{
    bool seen[SEPARATOR_COUNT] = {[ONE_COLUMN] = true};
    bool quoted = false;
    for (const char *c = line + strspn(line, " \t"); *c; c++) {
        quoted ^= *c == '"';
        if (quoted)
            continue;
        seen[SEMICOLON] |= *c == ';';
        seen[COMMA] |= *c == ',';
        if (*c != ' ' && *c != '\t')
            continue;
        /* Blanks only divide where they stand between two cells, with no comma to do it. */
        const size_t blanks = strspn(c, " \t");
        if (c[blanks] != '\0' && c[blanks] != ',' && c[-1] != ',')
            seen[memchr(c, '\t', blanks) ? TAB : SPACE] = true;
        c += blanks - 1;
    }
    enum separator first = SEMICOLON;
    while (!seen[first])
        first++;
    return first;
}

int incr_find_separator(struct incr_input *input, struct incr_file_error *error)
{
    size_t votes[SEPARATOR_COUNT] = {0};
    enum separator winner = ONE_COLUMN;
    int status = 0;
    for (size_t lines = 0;
         lines < SAMPLE_LINES && (status = incr_input_next_line(input, error)) > 0;) {
        const char *line = input->line;
        if (line[strspn(line, " \t")] == '\0' || incr_comment_text(line))
            continue;
        const bool numeric = line[strspn(line, "0123456789+-.eE,; \t\"")] == '\0';
        const enum separator vote = separator_of_line(line);
        votes[vote] += numeric ? NUMERIC_LINE_VOTES : 1;
        if (votes[vote] >= votes[winner])
            winner = vote;
        lines++;
    }
    incr_input_rewind(input);

    static const char characters[SEPARATOR_COUNT] = {';', '\t', ',', ' ', ','};
    return status < 0 ? -1 : characters[winner];
}
