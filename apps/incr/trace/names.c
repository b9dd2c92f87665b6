/* The records that hold a task's name, with tabs between their fields:
 *
 *     6    NAME     WS       NAME   "colour"           defines it, before any use
 *     6    NAME_1   Ctx1     NAME   "colour"
 *     10   time     worker   WS     "NAME"             likewise 20 and 21, with further fields
 *
 * and those that hold a name of data, which is empty unless the program gave one:
 *
 *     24   time     ...      "NAME"   X   Y            starts a transfer; likewise 23, for MPI
 */
#include "apps/incr/trace/names.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAME_BYTES = 1024,
    SHORTEST_CUT_BYTES = 24 /* in some records StarPU cuts a long name short */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

char *incr_paje_text(const char *name, size_t length)
{
    char *text = length ? incr_format("%.*s", (int)length, name) : incr_format("unnamed");
    for (char *letter = text; *letter; letter++) {
        if ((unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = ' ';
        else if (*letter == '"')
            *letter = '\'';
        else if (*letter == '\\')
            *letter = '/';
    }
    return text;
}

static bool is_odd(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] <= ' ' || strchr("\"'\\#%\x7f", name[i]))
            return true;
    return !length;
}

/* Returns false if the alias is taken already. */
static bool take(struct incr_odd_names *names, const char *alias)
{
    if (json_object_get(names->taken, alias))
        return false;
    names->taken = names->taken ? names->taken : json_object();
    if (json_object_set_new_nocheck(names->taken, alias, json_true()) != 0)
        incr_fail("out of memory");
    return true;
}

static void add_name(struct incr_odd_names *names, const char *raw, size_t length)
{
    char *plain = incr_paje_text(raw, length), *safe = incr_format("%s", plain);
    int number = 1;
    while (!take(names, safe)) {
        free(safe);
        safe = incr_format("%s (%d)", plain, ++number);
    }
    free(plain);
    if (number == 1 && !is_odd(raw, length)) {
        free(safe);
        return;
    }
    names->items = incr_reallocate(names->items, names->count + 1, sizeof *names->items);
    names->items[names->count++] = (struct incr_odd_name){raw, length, safe};
}

/* A definition has the name twice, which shows where it ends whatever it holds. */
static void learn_name(struct incr_odd_names *names, const char *name)
{
    static const char between[] = "\tWS\t";
    for (size_t length = 0; length < MAX_NAME_BYTES && name[length]; length++) {
        if (!starts_with(name + length, between))
            continue;
        const char *again = name + length + strlen(between);
        if (strncmp(name, again, length) == 0 && starts_with(again + length, "\t\"")) {
            add_name(names, name, length);
            return;
        }
    }
}

static size_t common_length(const struct incr_odd_name *name, const char *text)
{
    size_t length = 0;
    while (length < name->length && name->raw[length] == text[length])
        length++;
    return length;
}

/* A definition is of the latest name. Returns the rest of the record, from its colour on. */
static const char *copy_definition(const struct incr_odd_name *name, const char *record,
                                   FILE *stream)
{
    const char *alias = record + strlen("6\t");
    if (common_length(name, alias) < name->length)
        return record;
    const char *suffix = alias + name->length, *type = strchrnul(suffix, '\t');
    if (!starts_with(suffix, "\tWS\t") && !(*suffix == '_' && starts_with(type, "\tCtx")))
        return record;
    const char *again = strchrnul(type + 1, '\t');
    if (!*again || common_length(name, again + 1) < name->length || again[1 + name->length] != '\t')
        return record;
    fprintf(stream, "6\t\"%s%.*s\"%.*s\t\"%s\"", name->safe, (int)(type - suffix), suffix,
            (int)(again - type), type, name->safe);
    return again + 1 + name->length;
}

/* Returns the rest of the record, from the name's closing quote on. */
static const char *copy_state(const struct incr_odd_names *names, const char *record, FILE *stream)
{
    const char *value = record + strcspn(record, "\"\n");
    if (*value++ != '"')
        return record;
    const struct incr_odd_name *found = NULL;
    size_t found_length = 0;
    for (const struct incr_odd_name *name = names->items; name < names->items + names->count;
         name++) {
        /* There it may mean StarPU's state. For a task, a record 20 follows at the same time. */
        if (starts_with(record, "10\t") && !is_odd(name->raw, name->length))
            continue;
        const size_t length = common_length(name, value);
        const bool closed =
            starts_with(value + length, "\"\t") || starts_with(value + length, "\"\n");
        const bool whole = length == name->length;
        if (closed && (whole || length >= SHORTEST_CUT_BYTES) &&
            (length > found_length || (whole && length == found_length))) {
            found = name;
            found_length = length;
        }
    }
    if (!found)
        return record;
    fprintf(stream, "%.*s%s", (int)(value - record), record, found->safe);
    return value + found_length;
}

/* Whether the text is a closing quote, and then the two coordinates that end the record. */
static bool ends_transfer(const char *text)
{
    int length = 0;
    char tail[32];
    snprintf(tail, sizeof tail, "%.*s", (int)sizeof tail - 1, text);
    sscanf(tail, "\"%*1[\t]%*[0-9]%*1[\t]%*[0-9]%*1[\n]%n", &length);
    return length > 0;
}

/* Returns the rest of the record, from the name's closing quote on. */
static const char *copy_transfer(const char *record, FILE *stream)
{
    const char *name = record + strcspn(record, "\"\n");
    if (*name++ != '"')
        return record;
    for (size_t length = 0; length < MAX_NAME_BYTES && name[length]; length++) {
        if (name[length] == '"' && ends_transfer(name + length)) {
            char *safe = incr_paje_text(name, length);
            fprintf(stream, "%.*s%s", (int)(name - record), record, safe);
            free(safe);
            return name + length;
        }
    }
    return record;
}

/* pj_dump loses count of the fields at an empty one. */
static void copy_without_empty_fields(const char *text, const char *end, FILE *stream)
{
    static const char empty[] = "\t\"\"";
    for (const char *field; (field = memmem(text, end - text, empty, strlen(empty)));) {
        fwrite(text, 1, field - text, stream);
        text = field + strlen(empty);
        fputs(text == end || *text == '\t' ? "\t\"none\"" : empty, stream);
    }
    fwrite(text, 1, end - text, stream);
}

const char *incr_copy_record(struct incr_odd_names *names, const char *text, FILE *stream)
{
    if (starts_with(text, "6\t")) {
        learn_name(names, text + strlen("6\t"));
        if (names->count)
            text = copy_definition(&names->items[names->count - 1], text, stream);
    } else if (starts_with(text, "6 ")) {
        /* StarPU defines its own states with spaces between the fields. "B" is its overhead. */
        char start[128], alias[64], type[3];
        snprintf(start, sizeof start, "%.*s", (int)sizeof start - 1, text);
        if (sscanf(start, "6 %63s %2s", alias, type) == 2 && strcmp(type, "WS") == 0)
            take(names, alias);
    } else if (names->count && (starts_with(text, "10\t") || starts_with(text, "20\t") ||
                                starts_with(text, "21\t"))) {
        text = copy_state(names, text, stream);
    } else if (starts_with(text, "23\t") || starts_with(text, "24\t")) {
        text = copy_transfer(text, stream);
    }
    const char *end = strchrnul(text, '\n');
    copy_without_empty_fields(text, end, stream);
    fputc('\n', stream);
    return *end ? end + 1 : end;
}

void incr_odd_names_free(struct incr_odd_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i].safe);
    free(names->items);
    json_decref(names->taken);
}
