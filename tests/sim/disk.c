#include "disk.h"

#include <starpu.h>

static double disk_bytes_per_us, disk_latency_us;

static int write_slowly(void *base, void *file, const void *from, off_t offset, size_t bytes)
{
    (void)base, (void)file, (void)from, (void)offset;
    starpu_usleep(disk_latency_us + bytes / disk_bytes_per_us);
    return 0;
}

static void *allocate_nothing(void *base, size_t bytes)
{
    (void)bytes;
    return base;
}

static void free_nothing(void *base, void *file, size_t bytes)
{
    (void)base, (void)file, (void)bytes;
}

/* Only StarPU's own back ends can tell the policies a disk's speed, so one of them measures it. */
int disk_register(const char *folder, double bytes_per_us, double latency_us)
{
    static struct starpu_disk_ops operations;
    disk_bytes_per_us = bytes_per_us;
    disk_latency_us = latency_us;
    operations = starpu_disk_unistd_ops;
    operations.write = write_slowly;
    const int node = starpu_disk_register(&operations, (void *)folder, -1);
    operations.alloc = allocate_nothing;
    operations.free = free_nothing;
    return node;
}
