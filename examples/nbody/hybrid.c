/* The n-body loop on every core and device, as a self-sizing loop. */
#include "nbody.h"

#include <starpu_incremental.h>

static const char source[] = {
#include "nbody.cl.inc"
};

static void attract_on_cpu(const struct incr_piece *piece)
{
    const uint32_t *all_count = piece->arg;
    attract(piece->arrays[0], piece->arrays[1], piece->count, piece->arrays[2], *all_count);
}

int main(int argc, char **argv)
{
    struct world world = create_world(argc, argv);
    const struct incr_loop_spec spec = {
        .name = "attract",
        .items = world.count,
        .arrays = {{world.bodies, sizeof(struct vector), INCR_READ},
                   {world.pulls, sizeof(struct vector), INCR_WRITE},
                   {world.bodies, world.count * sizeof(struct vector), INCR_SHARED}},
        .arg = &world.count,
        .arg_size = sizeof world.count,
        .cpu = attract_on_cpu,
        .source = source,
    };
    struct incr_loop *loop = NULL;
    if (starpu_init(NULL) != 0 || incr_loop_create(&spec, &loop) != 0)
        return 1;
    for (int step = 0; step < STEPS; step++) {
        incr_loop_run(loop);
        move_bodies(&world);
    }
    const struct incr_loop_stats stats = incr_loop_get_stats(loop);
    printf("on devices: %.1f%%\n", 100.0 * (double)stats.device_items / STEPS / world.count);
    incr_loop_destroy(loop);
    starpu_shutdown();
    end_world(&world);
    return 0;
}
