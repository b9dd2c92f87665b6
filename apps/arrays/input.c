#include "apps/arrays/input.h"

#include "apps/arrays/foreign.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool starts_with(const char *bytes, size_t count, const char *prefix)
{
    return count >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

void incr_input_fail(const struct incr_input *input, const char *format, ...)
{
    char cause[384];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    for (char *c = cause; *c; c++)
        *c = iscntrl((unsigned char)*c) ? '?' : *c;
    incr_fail("%s: %s", input->path, cause);
}

void *incr_input_allocate(struct incr_input *input, size_t count, size_t item_bytes)
{
    input->owned = (void **)incr_reallocate((void *)input->owned, input->owned_count + 1,
                                            sizeof *input->owned);
    return input->owned[input->owned_count++] = incr_allocate(count, item_bytes);
}

/* `block` holds the first `bytes` of the pipe, and is reused for the rest. */
static void copy_pipe(struct incr_input *input, char block[BUFSIZ], size_t bytes)
{
    FILE *pipe = input->file;
    input->file = tmpfile();
    while (input->file && bytes > 0 && fwrite(block, 1, bytes, input->file) == bytes) {
        input->size_bytes += bytes;
        if (input->size_bytes > INCR_MAX_PIPE_BYTES)
            incr_input_fail(input, "a pipe may carry %zu GiB at most; use a file",
                            INCR_MAX_PIPE_BYTES >> 30);
        bytes = fread(block, 1, BUFSIZ, pipe);
    }
    if (bytes > 0 || ferror(pipe) || fflush(input->file) != 0)
        incr_input_fail(input, "cannot copy the pipe to a temporary file: %s", strerror(errno));
    fclose(pipe);
}

void incr_input_open(struct incr_input *input, const char *path)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    *input = (struct incr_input){.path = is_stdin ? "standard input" : path};
    input->file = is_stdin ? fdopen(dup(STDIN_FILENO), "rb") : fopen(path, "rbe");
    struct stat facts;
    char block[BUFSIZ];
    const size_t bytes = input->file ? fread(block, 1, sizeof block, input->file) : 0;
    if (!input->file || ferror(input->file) || fstat(fileno(input->file), &facts) != 0)
        incr_input_fail(input, "%s", strerror(errno));
    if (bytes == 0)
        incr_input_fail(input, "is empty");
    input->is_npy = starts_with(block, bytes, INCR_NPY_MAGIC);
    const char *foreign = input->is_npy ? NULL : incr_describe_foreign(input->path, block, bytes);
    if (foreign)
        incr_input_fail(input, "%s", foreign);

    if (S_ISREG(facts.st_mode))
        input->size_bytes = (size_t)facts.st_size;
    else
        copy_pipe(input, block, bytes);
    incr_input_rewind(input);
}

static void grow_line(struct incr_input *input)
{
    if (input->line_capacity >= INCR_MAX_LINE_BYTES)
        incr_input_fail(input, "line %zu is longer than the limit of %zu MiB",
                        input->line_number + 1, INCR_MAX_LINE_BYTES >> 20);
    input->line_capacity = input->line_capacity ? 2 * input->line_capacity : 256;
    input->line = incr_reallocate(input->line, input->line_capacity, 1);
}

bool incr_input_next_line(struct incr_input *input)
{
    size_t bytes = 0;
    int c;
    for (;;) {
        if (bytes == input->line_capacity)
            grow_line(input);
        c = getc_unlocked(input->file);
        if (c == EOF || c == '\n' || c == '\r' || c == '\0')
            break;
        input->line[bytes++] = (char)c;
    }
    if (c == '\0')
        incr_input_fail(input, INCR_BINARY_FILE);
    if (c == '\r') {
        const int next = getc_unlocked(input->file);
        if (next != '\n')
            ungetc(next, input->file);
    }
    if (ferror_unlocked(input->file))
        incr_input_fail(input, "%s", strerror(errno));
    if (c == EOF && bytes == 0)
        return false;

    if (++input->line_number == 1 && starts_with(input->line, bytes, BYTE_ORDER_MARK)) {
        bytes -= strlen(BYTE_ORDER_MARK);
        memmove(input->line, input->line + strlen(BYTE_ORDER_MARK), bytes);
    }
    input->line[bytes] = '\0';
    input->line_bytes = bytes;
    return true;
}

void incr_input_read_at(const struct incr_input *input, size_t offset, void *buffer, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t got =
            pread(fileno(input->file), (char *)buffer + done, bytes - done, (off_t)(offset + done));
        if (got <= 0)
            incr_input_fail(input, "%s", got < 0 ? strerror(errno) : "is cut short");
        done += (size_t)got;
    }
}

void incr_input_rewind(struct incr_input *input)
{
    fseeko(input->file, 0, SEEK_SET);
    input->line_number = 0;
}

void incr_input_close(struct incr_input *input)
{
    if (input->file)
        fclose(input->file);
    free(input->line);
    for (size_t i = 0; i < input->owned_count; i++)
        free(input->owned[i]);
    free((void *)input->owned);
}
