/* How much more main memory this process can take before it is refused or killed. */
#ifndef INCR_GRID_FREE_MEMORY_H
#define INCR_GRID_FREE_MEMORY_H

/* Each is INFINITY if nothing limits it. */
struct incr_free_memory {
    double machine_bytes; /* for all the machine's processes together */
    double group_bytes;   /* no more than that, and within a container's or a batch job's limit */
    double process_bytes; /* within its own limit on addresses */
};

struct incr_free_memory incr_free_memory(void);

#endif
