#include "codelets/kit/cache.h"

#include "scheduler/file/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file is a checksum, then the binary. Drivers may crash on a damaged binary. */
typedef uint64_t checksum;

enum {
    MAX_PROPERTY_BYTES = 1024,
    /* Thousands of kernels. Each counts as a block of the disk more than its size. */
    MAX_CACHE_BYTES = 128 << 20,
    BLOCK_BYTES = 4096
};

/* 64-bit FNV-1a. */
static const uint64_t HASH_START = 0xcbf29ce484222325U;

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

/* Skips what joins two lines into one: a backslash or its trigraph, perhaps blanks, and a newline.
 */
static const char *skip_splices(const char *text)
{
    for (;;) {
        const size_t mark = *text == '\\' ? 1 : strncmp(text, "?\?/", 3) == 0 ? 3 : 0;
        const char *end = text + mark + strspn(text + mark, " \t\f\v");
        if (mark == 0 || (*end != '\r' && *end != '\n'))
            return text;
        text = end + strspn(end, "\r\n");
    }
}

static bool has_word(const char *text, const char *word)
{
    for (; (text = strchr(text, *word)); text++) {
        const char *at = text, *letter = word;
        for (; *letter && *at == *letter; letter++)
            at = skip_splices(at + 1);
        if (!*letter && !isalpha((unsigned char)*at))
            return true;
    }
    return false;
}

/* However a directive is spelt, its name is there. A comment that has one only costs time. */
bool incr_cache_covers(const char *source, const char *options)
{
    static const char *const words[] = {"include",  "import",   "embed",        "imacros",
                                        "__DATE__", "__TIME__", "__TIMESTAMP__"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strstr(options, words[i]) || has_word(source, words[i]))
            return false;
    return !strchr(options, '@');
}

uint64_t incr_cache_key(cl_device_id device, const char *source, const char *options)
{
    static const cl_device_info properties[] = {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION,
                                                CL_DRIVER_VERSION};
    uint64_t key = hash_text(hash_text(HASH_START, source), options);
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++) {
        char value[MAX_PROPERTY_BYTES] = "";
        clGetDeviceInfo(device, properties[i], sizeof value - 1, value, NULL);
        key = hash_text(key, value);
    }
    /* Drivers take further options from variables such as POCL_EXTRA_BUILD_FLAGS and
     * AMD_OCL_BUILD_OPTIONS. */
    for (char **variable = environ; *variable; variable++)
        if (strstr(*variable, "CL_EXTRA_BUILD_") || strstr(*variable, "CL_BUILD_OPTIONS"))
            key = hash_text(key, *variable);
    return key;
}

static bool find_path(char path[PATH_MAX], uint64_t key)
{
    const char *cache_home = getenv("XDG_CACHE_HOME");
    const bool has_cache_home = cache_home && *cache_home;
    const char *root = has_cache_home ? cache_home : getenv("HOME");
    return root && snprintf(path, PATH_MAX, "%s%s/starpu-incremental/kernels/%016" PRIx64 ".bin",
                            root, has_cache_home ? "" : "/.cache", key) < PATH_MAX;
}

static unsigned char *read_binary(FILE *file, uint64_t key, size_t *size_bytes)
{
    struct stat status;
    checksum expected = 0;
    if (fstat(fileno(file), &status) != 0 || status.st_size <= (off_t)sizeof expected ||
        fread(&expected, sizeof expected, 1, file) != 1)
        return NULL;
    *size_bytes = (size_t)status.st_size - sizeof expected;
    unsigned char *binary = malloc(*size_bytes);
    if (binary && fread(binary, *size_bytes, 1, file) == 1 &&
        hash_bytes(key, binary, *size_bytes) == expected)
        return binary;
    free(binary);
    return NULL;
}

unsigned char *incr_cache_load(uint64_t key, size_t *size_bytes)
{
    char path[PATH_MAX];
    FILE *file = find_path(path, key) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    unsigned char *binary = read_binary(file, key, size_bytes);
    /* Many file systems do not note a read by themselves. */
    futimens(fileno(file), (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    fclose(file);
    return binary;
}

static void make_parent_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

struct entry {
    time_t used;
    off_t bytes;
    char name[NAME_MAX + 1];
};

static int compare_use(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    return (left->used < right->used) - (left->used > right->used);
}

/* Removes the files that were used longest ago, until the rest fit beside `new_bytes`. */
static void make_room(const char *path, size_t new_bytes)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    struct entry *entries = NULL;
    size_t count = 0;
    struct stat status;
    for (const struct dirent *file; (file = readdir(folder));) {
        if (fstatat(dirfd(folder), file->d_name, &status, 0) != 0 || !S_ISREG(status.st_mode))
            continue;
        struct entry *longer = reallocarray(entries, count + 1, sizeof *entries);
        if (!longer)
            break;
        entries = longer;
        entries[count] = (struct entry){status.st_atime, status.st_size + BLOCK_BYTES, ""};
        snprintf(entries[count++].name, sizeof entries->name, "%s", file->d_name);
    }
    if (entries)
        qsort(entries, count, sizeof *entries, compare_use);
    for (size_t i = 0, bytes = new_bytes; i < count; i++)
        if ((bytes += (size_t)entries[i].bytes) > MAX_CACHE_BYTES)
            unlinkat(dirfd(folder), entries[i].name, 0);
    free(entries);
    closedir(folder);
}

void incr_cache_store(uint64_t key, const unsigned char *binary, size_t size_bytes)
{
    char path[PATH_MAX];
    if (size_bytes + BLOCK_BYTES > MAX_CACHE_BYTES || !find_path(path, key))
        return;
    make_parent_folders(path);
    char *slash = strrchr(path, '/');
    *slash = '\0';
    make_room(path, size_bytes + BLOCK_BYTES);
    *slash = '/';
    struct incr_file file;
    if (incr_file_open(&file, path) != 0)
        return;
    const checksum sum = hash_bytes(key, binary, size_bytes);
    fwrite(&sum, sizeof sum, 1, file.stream);
    fwrite(binary, size_bytes, 1, file.stream);
    incr_file_commit(&file);
}
