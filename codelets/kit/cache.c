#include "codelets/kit/cache.h"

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
    MAX_PROPERTY_BYTES = 1024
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
    return key;
}

static bool find_path(char path[PATH_MAX], uint64_t key, const char *suffix)
{
    const char *cache_home = getenv("XDG_CACHE_HOME");
    const bool has_cache_home = cache_home && *cache_home;
    const char *root = has_cache_home ? cache_home : getenv("HOME");
    return root && snprintf(path, PATH_MAX, "%s%s/starpu-incremental/kernels/%016" PRIx64 "%s",
                            root, has_cache_home ? "" : "/.cache", key, suffix) < PATH_MAX;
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
    FILE *file = find_path(path, key, ".bin") ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    unsigned char *binary = read_binary(file, key, size_bytes);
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

void incr_cache_store(uint64_t key, const unsigned char *binary, size_t size_bytes)
{
    char path[PATH_MAX];
    char temporary_path[PATH_MAX];
    if (!find_path(path, key, ".bin") || !find_path(temporary_path, key, ".part-XXXXXX"))
        return;
    make_parent_folders(path);
    const int file = mkostemp(temporary_path, O_CLOEXEC);
    if (file < 0)
        return;
    const checksum sum = hash_bytes(key, binary, size_bytes);
    const bool is_whole = write(file, &sum, sizeof sum) == (ssize_t)sizeof sum &&
                          write(file, binary, size_bytes) == (ssize_t)size_bytes;
    if (close(file) != 0 || !is_whole || rename(temporary_path, path) != 0)
        unlink(temporary_path);
}
