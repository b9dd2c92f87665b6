/* Preloaded, this makes allocations by the policy and by its JSON library fail. It counts them
 * from 1, and fails those from SCARCE_FIRST to SCARCE_LAST. It says so on stdout. With
 * SCARCE_JSON_ONLY=1, the policy's own neither count nor fail. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* glibc's own entry points. */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *old, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool fails(const void *caller)
{
    static atomic_long count;
    Dl_info object;
    if (!dladdr(caller, &object) ||
        !(strstr(object.dli_fname, "/libjansson.so") ||
          (strstr(object.dli_fname, "/libstarpu-incremental.so") && !setting("SCARCE_JSON_ONLY"))))
        return false;
    const long number = ++count;
    if (number < setting("SCARCE_FIRST") || number > setting("SCARCE_LAST"))
        return false;
    static const char notice[] = "an allocation failed\n";
    if (number == setting("SCARCE_FIRST") && write(STDOUT_FILENO, notice, strlen(notice)) < 0)
        abort();
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, size);
}

char *strndup(const char *string, size_t n)
{
    const size_t length = strnlen(string, n);
    char *copy = fails(__builtin_return_address(0)) ? NULL : __libc_calloc(1, length + 1);
    return copy ? memcpy(copy, string, length) : NULL;
}
