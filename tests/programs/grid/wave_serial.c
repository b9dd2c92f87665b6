/* Usage: wave-serial SIDE STEPS FILE
 *
 * Solves the problem of examples/wave in one loop, and compares it with that program's saved FILE,
 * which it reads as docs/grids.md says. Prints the example's last line, or exits 1. */
#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS_AT_BYTE = 16,
    HEADER_BYTES = 2112
};

static void step(long side, const double *speed, const double *u, double *next)
{
    for (long y = 0; y < side; y++)
        for (long x = 0, i = y * side; x < side; x++, i++) {
            /* Nothing flows through a wall. */
            const double inflow =
                (x > 0 ? u[i - 1] - u[i] : 0) + (x < side - 1 ? u[i + 1] - u[i] : 0) +
                (y > 0 ? u[i - side] - u[i] : 0) + (y < side - 1 ? u[i + side] - u[i] : 0);
            next[i] = 2 * u[i] - next[i] + pow(speed[i] / 2, 2) * inflow;
        }
}

static void compare(FILE *file, const char *what, const double *wanted, long count)
{
    for (long i = 0; i < count; i++) {
        double saved = NAN;
        if (fread(&saved, sizeof saved, 1, file) != 1 || !(fabs(saved - wanted[i]) < 1e-11))
            incr_fail("cell %ld of the %s is %.17g, not %.17g", i, what, saved, wanted[i]);
    }
}

int main(int argc, char **argv)
{
    FILE *file = argc == 4 ? fopen(argv[3], "rb") : NULL;
    if (!file)
        incr_fail("usage: wave-serial SIDE STEPS FILE");
    const long side = strtol(argv[1], NULL, 10), steps = strtol(argv[2], NULL, 10);
    const long count = side * side;
    double *speed = incr_allocate(3 * (size_t)count, sizeof *speed);
    double *levels[2] = {speed + count, speed + 2 * count};
    for (long y = 0; y < side; y++)
        for (long x = 0, i = y * side; x < side; x++, i++) {
            const double across = (x + 0.5) / side, down = (y + 0.5) / side;
            levels[0][i] = levels[1][i] = exp(-400 * (pow(across - 0.2, 2) + pow(down - 0.3, 2)));
            speed[i] = hypot(across - 0.5, down - 0.5) < 0.2 ? 0.5 : 1;
        }
    for (long done = 0; done < steps; done++)
        step(side, speed, levels[done % 2], levels[!(done % 2)]);

    int64_t header[HEADER_BYTES / sizeof(int64_t)];
    if (fread(header, sizeof header, 1, file) != 1 || header[STEPS_AT_BYTE / 8] != steps)
        incr_fail("the file is not of step %ld", steps);
    compare(file, "height", levels[steps % 2], count);
    compare(file, "previous height", levels[!(steps % 2)], count);
    compare(file, "speed", speed, count);
    double squares = 0;
    for (long i = 0; i < count; i++)
        squares += pow(levels[steps % 2][i], 2);
    printf("step %ld: L2 norm %.6f\n", steps, sqrt(squares));
    free(speed);
    return fclose(file) != 0;
}
