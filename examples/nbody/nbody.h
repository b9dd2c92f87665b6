/* What the three programs of the tutorial share: bodies that attract one another. */
#ifndef NBODY_H
#define NBODY_H

#include <stddef.h>
#include <stdint.h>

/* Laid out like OpenCL's float4. */
struct vector {
    float x, y, z, mass;
};

struct world {
    uint32_t count;
    struct vector *bodies;
    struct vector *velocities;
    struct vector *pulls; /* accelerations */
};

enum {
    STEPS = 10
};

/* Sets `pulls[i]` to the pull of all bodies on `mine[i]`, for `count` of them. */
void attract(const struct vector *mine, struct vector *pulls, size_t count,
             const struct vector *all, uint32_t all_count);

/* A cloud at rest, of as many bodies as the first argument says. Exits if that fails. */
struct world create_world(int argc, char **argv);

/* One step in time, by the present pulls. */
void move_bodies(struct world *world);

/* Prints the kinetic energy, and frees the arrays. */
void end_world(struct world *world);

#endif
