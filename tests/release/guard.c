/* Stands between a program and the libraries, by the linker's --wrap. Each spec goes on as the last
 * bytes before an unreadable page, with ones in its padding: a library that takes it for a larger
 * struct, or finds a new field in the padding, then fails on every run. */
#include <starpu_incremental_grid.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WRAP(function)                                                                             \
    __typeof__(function) real_##function __asm__("__real_" #function),                             \
        wrap_##function __asm__("__wrap_" #function)

WRAP(incr_codelet_create);
WRAP(incr_for);
WRAP(incr_loop_create);
WRAP(incr_grid_create);

static void *at_page_end(const void *spec, size_t size_bytes)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, 2 * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page_bytes, page_bytes, PROT_NONE) != 0)
        abort();
    return memcpy(pages + page_bytes - size_bytes, spec, size_bytes);
}

/* From the end of a field to where a pointer may follow. */
static void fill_padding(void *field_end)
{
    memset(field_end, -1, -(uintptr_t)field_end % sizeof(void *));
}

static const struct incr_loop_spec *guard_loop(const struct incr_loop_spec *spec)
{
    struct incr_loop_spec *copy = at_page_end(spec, sizeof *spec);
    for (size_t i = 0; i < INCR_LOOP_MAX_ARRAYS; i++)
        fill_padding(&copy->arrays[i].flags + 1);
    fill_padding(&copy->needs_fp64 + 1);
    return copy;
}

int wrap_incr_codelet_create(const struct incr_codelet_spec *spec, struct starpu_codelet **codelet)
{
    struct incr_codelet_spec *copy = at_page_end(spec, sizeof *spec);
    fill_padding(&copy->needs_fp64 + 1);
    return real_incr_codelet_create(copy, codelet);
}

int wrap_incr_for(const struct incr_loop_spec *spec)
{
    return real_incr_for(guard_loop(spec));
}

int wrap_incr_loop_create(const struct incr_loop_spec *spec, struct incr_loop **loop)
{
    return real_incr_loop_create(guard_loop(spec), loop);
}

int wrap_incr_grid_create(const struct incr_grid_spec *spec, struct incr_grid **grid)
{
    struct incr_grid_spec *copy = at_page_end(spec, sizeof *spec);
    fill_padding(&copy->single_precision + 1);
    fill_padding(&copy->fixed_split + 1);
    return real_incr_grid_create(copy, grid);
}
