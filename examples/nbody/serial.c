/* The n-body loop on one core. */
#include "nbody.h"

int main(int argc, char **argv)
{
    struct world world = create_world(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        attract(world.bodies, world.pulls, world.count, world.bodies, world.count);
        move_bodies(&world);
    }
    end_world(&world);
    return 0;
}
