#include "apps/incr/trace/messages.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/sort.h"

#include <stdlib.h>
#include <string.h>

struct line {
    double at_ms;
    const char *text;
};

/* A record is its number, the time, and then the type. */
bool incr_is_message(const char *record)
{
    static const char type[] = "\tMPIL\t";
    const char *time = record + strspn(record, "0123456789");
    return *time == '\t' &&
           strncmp(time + 1 + strspn(time + 1, "-.0123456789"), type, strlen(type)) == 0;
}

void incr_messages_open(struct incr_messages *messages)
{
    messages->stream = open_memstream(&messages->text, &messages->size_bytes);
    if (!messages->stream)
        incr_fail("out of memory");
}

static int by_time(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    const int order = incr_order_of_doubles(&a->at_ms, &b->at_ms);
    return order ? order : (a->text > b->text) - (a->text < b->text);
}

void incr_messages_write(struct incr_messages *messages, FILE *stream)
{
    if (ferror(messages->stream) || fclose(messages->stream) != 0)
        incr_fail("out of memory");
    size_t count = 0;
    for (size_t i = 0; i < messages->size_bytes; i++)
        count += messages->text[i] == '\n';
    struct line *lines = incr_allocate(count + 1, sizeof *lines);
    char *rest = messages->text;
    for (size_t i = 0; i < count; i++) {
        const char *text = strsep(&rest, "\n");
        lines[i] = (struct line){strtod(text + strcspn(text, "\t"), NULL), text};
    }
    qsort(lines, count, sizeof *lines, by_time);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s\n", lines[i].text);
    free(lines);
    free(messages->text);
}
