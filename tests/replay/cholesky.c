#include "tests/replay/cholesky.h"

static void submit(struct replay *replay, int codelet, double flops, int priority, int updated,
                   int first, int second)
{
    const struct replay_task task = {
        .codelet = codelet,
        .flops = flops,
        .priority = priority,
        .operands = {{.datum = updated, .writes = true}, {.datum = first}, {.datum = second}},
    };
    replay_submit(replay, task);
}

void replay_cholesky(struct replay *replay, int blocks, double side)
{
    const double cube = side * side * side;
    int tile[blocks][blocks];
    replay->wont_use = true;
    for (int i = 0; i < blocks; i++)
        for (int j = 0; j <= i; j++)
            tile[i][j] = replay_datum(replay, 4 * side * side);
    for (int k = 0; k < blocks; k++) {
        const int top = 2 * (blocks - k);
        submit(replay, REPLAY_POTRF, cube / 3, top, tile[k][k], 0, 0);
        for (int i = k + 1; i < blocks; i++)
            submit(replay, REPLAY_TRSM, cube, top - i, tile[i][k], tile[k][k], 0);
        for (int j = k + 1; j < blocks; j++) {
            submit(replay, REPLAY_SYRK, cube, top - 2 * j, tile[j][j], tile[j][k], 0);
            for (int i = j + 1; i < blocks; i++)
                submit(replay, REPLAY_GEMM, 2 * cube, top - i - j, tile[i][j], tile[i][k],
                       tile[j][k]);
        }
    }
}
