#include "apps/common/array_files.h"

#include "apps/common/error.h"

#include <errno.h>
#include <string.h>

struct incr_array *incr_require_array(const char *path, struct incr_selection selection)
{
    struct incr_file_error error;
    struct incr_array *array = incr_array_open(path, selection, &error);
    if (!array)
        incr_fail("%s", error.message);
    incr_warn("%s: %s", path, incr_array_summary(array));
    return array;
}

void incr_require_rows(struct incr_array *array, const struct incr_rows *rows)
{
    struct incr_file_error error;
    if (incr_array_read(array, rows, &error) != 0)
        incr_fail("%s", error.message);
}

void incr_write_rows(const struct incr_output *output, const struct incr_array_shape *shape,
                     const struct incr_rows *rows)
{
    /* The flush shows a full disk now, before any other output has been given its name. */
    if (incr_array_write(output->stream, incr_array_format_of(output->path), shape, rows) != 0 ||
        fflush(output->stream) != 0)
        incr_fail("cannot write %s: %s", output->path, strerror(errno));
}
