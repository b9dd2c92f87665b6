#include "apps/arrays/separator.h"

#include <string.h>

enum {
    SAMPLE_LINES = 200,
    /* Titles may hold any punctuation, so a line of only numbers outvotes several of them, and each
     * of those outvotes all the lines that may be comments. */
    LINE_VOTES = SAMPLE_LINES,
    NUMERIC_LINE_VOTES = 16 * LINE_VOTES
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

const char *incr_skip_mark(const char *text)
{
    text += strspn(text, " \t");
    text += strspn(text, strncmp(text, "//", 2) == 0 ? "/" : "#%");
    return text + strspn(text, " \t");
}

enum incr_mark incr_mark_of(const char *line)
{
    const char *text = incr_skip_mark(line);
    if (text == line + strspn(line, " \t"))
        return INCR_UNMARKED;
    return !*text || strchr(" \t", text[-1]) ? INCR_MARK_APART : INCR_MARK_JOINED;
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

char incr_find_separator(struct incr_input *input)
{
    size_t votes[SEPARATOR_COUNT] = {0};
    enum separator winner = ONE_COLUMN;
    for (size_t lines = 0, marked_lines = 0; lines < SAMPLE_LINES && incr_input_next_line(input);) {
        const char *line = input->line;
        const enum incr_mark mark = incr_mark_of(line);
        if (!*incr_skip_mark(line) || mark == INCR_MARK_APART ||
            (mark && ++marked_lines >= SAMPLE_LINES))
            continue;
        const bool numeric = line[strspn(line, "0123456789+-.eE,; \t\"")] == '\0';
        const enum separator vote = separator_of_line(line);
        votes[vote] += mark ? 1 : numeric ? NUMERIC_LINE_VOTES : LINE_VOTES;
        if (votes[vote] >= votes[winner])
            winner = vote;
        lines += !mark;
    }
    incr_input_rewind(input);

    static const char characters[SEPARATOR_COUNT] = {';', '\t', ',', ' ', ','};
    return characters[winner];
}
