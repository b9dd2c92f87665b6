#include "nbody.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The first keeps close bodies, and a body and itself, from pulling without bound. */
static const float SOFTENING = 0.01F, TIME_STEP = 0.01F;

void attract(const struct vector *mine, struct vector *pulls, size_t count,
             const struct vector *all, uint32_t all_count)
{
    for (size_t i = 0; i < count; i++) {
        float x = 0, y = 0, z = 0;
#pragma omp simd reduction(+ : x, y, z)
        for (size_t j = 0; j < all_count; j++) {
            const float dx = all[j].x - mine[i].x;
            const float dy = all[j].y - mine[i].y;
            const float dz = all[j].z - mine[i].z;
            const float squared = dx * dx + dy * dy + dz * dz + SOFTENING;
            const float strength = all[j].mass / (squared * sqrtf(squared));
            x += strength * dx;
            y += strength * dy;
            z += strength * dz;
        }
        pulls[i] = (struct vector){x, y, z, 0};
    }
}

struct world create_world(int argc, char **argv)
{
    char *end = "";
    const long count = argc > 1 ? strtol(argv[1], &end, 10) : 20000;
    if (argc > 2 || *end || count < 1 || count > INT32_MAX) {
        fprintf(stderr, "usage: %s [BODIES]\n", argv[0]);
        exit(2);
    }
    struct vector *arrays = calloc(3 * (size_t)count, sizeof *arrays);
    if (!arrays) {
        fprintf(stderr, "%s: out of memory for %ld bodies\n", argv[0], count);
        exit(1);
    }
    for (long i = 0; i < count; i++) {
        arrays[i].x = (float)rand() / (float)RAND_MAX;
        arrays[i].y = (float)rand() / (float)RAND_MAX;
        arrays[i].z = (float)rand() / (float)RAND_MAX;
        arrays[i].mass = 1 / (float)count;
    }
    return (struct world){(uint32_t)count, arrays, arrays + count, arrays + 2 * count};
}

static void add_step(struct vector *value, const struct vector *rate)
{
    value->x += TIME_STEP * rate->x;
    value->y += TIME_STEP * rate->y;
    value->z += TIME_STEP * rate->z;
}

void move_bodies(struct world *world)
{
    for (size_t i = 0; i < world->count; i++) {
        add_step(&world->velocities[i], &world->pulls[i]);
        add_step(&world->bodies[i], &world->velocities[i]);
    }
}

void end_world(struct world *world)
{
    double energy = 0;
    for (size_t i = 0; i < world->count; i++) {
        const struct vector v = world->velocities[i];
        energy += world->bodies[i].mass * (v.x * v.x + v.y * v.y + v.z * v.z) / 2;
    }
    printf("kinetic energy: %.6g\n", energy);
    free(world->bodies);
}
