#include "apps/arrays/input.h"

#include "apps/arrays/foreign.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool starts_with(const char *bytes, size_t count, const char *prefix)
{
    return count >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static int check_start(struct incr_input *input, const char *start, size_t bytes,
                       struct incr_file_error *error)
{
    input->is_npy = starts_with(start, bytes, INCR_NPY_MAGIC);
    if (bytes == 0)
        return incr_file_fail(error, input->path, "is empty");
    const char *foreign = input->is_npy ? NULL : incr_describe_foreign(input->path, start, bytes);
    return foreign ? incr_file_fail(error, input->path, "%s", foreign) : 0;
}

/* `block` holds the first `bytes` of the pipe, and is reused for the rest. */
static int copy_pipe(struct incr_input *input, char block[BUFSIZ], size_t bytes,
                     struct incr_file_error *error)
{
    FILE *pipe = input->file;
    input->file = tmpfile();
    while (input->file && bytes > 0 && input->size_bytes <= INCR_MAX_PIPE_BYTES &&
           fwrite(block, 1, bytes, input->file) == bytes) {
        input->size_bytes += bytes;
        bytes = fread(block, 1, BUFSIZ, pipe);
    }

    int status = 0;
    if (input->size_bytes > INCR_MAX_PIPE_BYTES)
        status = incr_file_fail(error, input->path, "a pipe may carry %zu GiB at most; use a file",
                                INCR_MAX_PIPE_BYTES >> 30);
    else if (bytes > 0 || ferror(pipe) || fflush(input->file) != 0)
        status = incr_file_fail(error, input->path, "cannot copy the pipe to a temporary file: %s",
                                strerror(errno));
    fclose(pipe);
    return status;
}

int incr_input_open(struct incr_input *input, const char *path, struct incr_file_error *error)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    *input = (struct incr_input){.path = is_stdin ? "standard input" : path};
    input->file = is_stdin ? fdopen(dup(STDIN_FILENO), "rb") : fopen(path, "rbe");
    struct stat facts;
    if (!input->file || fstat(fileno(input->file), &facts) != 0)
        return incr_file_fail(error, input->path, "%s", strerror(errno));

    char block[BUFSIZ];
    const size_t bytes = fread(block, 1, sizeof block, input->file);
    if (ferror(input->file))
        return incr_file_fail(error, input->path, "%s", strerror(errno));
    if (check_start(input, block, bytes, error) != 0)
        return -1;

    if (S_ISREG(facts.st_mode))
        input->size_bytes = (size_t)facts.st_size;
    else if (copy_pipe(input, block, bytes, error) != 0)
        return -1;
    incr_input_rewind(input);
    return 0;
}

static int grow_line(struct incr_input *input, struct incr_file_error *error)
{
    if (input->line_capacity >= INCR_MAX_LINE_BYTES)
        return incr_file_fail(error, input->path, "line %zu is longer than the limit of %zu MiB",
                              input->line_number + 1, INCR_MAX_LINE_BYTES >> 20);
    const size_t capacity = input->line_capacity ? 2 * input->line_capacity : 256;
    char *line = realloc(input->line, capacity);
    if (!line)
        return incr_file_fail(error, input->path, "out of memory");
    input->line = line;
    input->line_capacity = capacity;
    return 0;
}

int incr_input_next_line(struct incr_input *input, struct incr_file_error *error)
{
    size_t bytes = 0;
    int c;
    for (;;) {
        if (bytes == input->line_capacity && grow_line(input, error) != 0)
            return -1;
        c = getc_unlocked(input->file);
        if (c == EOF || c == '\n' || c == '\r' || c == '\0')
            break;
        input->line[bytes++] = (char)c;
    }
    if (c == '\0')
        return incr_file_fail(error, input->path, INCR_BINARY_FILE);
    if (c == '\r') {
        const int next = getc_unlocked(input->file);
        if (next != '\n')
            ungetc(next, input->file);
    }
    if (ferror_unlocked(input->file))
        return incr_file_fail(error, input->path, "%s", strerror(errno));
    if (c == EOF && bytes == 0)
        return 0;

    if (++input->line_number == 1 && starts_with(input->line, bytes, BYTE_ORDER_MARK)) {
        bytes -= strlen(BYTE_ORDER_MARK);
        memmove(input->line, input->line + strlen(BYTE_ORDER_MARK), bytes);
    }
    input->line[bytes] = '\0';
    input->line_bytes = bytes;
    return 1;
}

int incr_input_read_at(const struct incr_input *input, size_t offset, void *buffer, size_t bytes,
                       struct incr_file_error *error)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t got =
            pread(fileno(input->file), (char *)buffer + done, bytes - done, (off_t)(offset + done));
        if (got <= 0)
            return incr_file_fail(error, input->path, "%s",
                                  got < 0 ? strerror(errno) : "is cut short");
        done += (size_t)got;
    }
    return 0;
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
    *input = (struct incr_input){0};
}
