/* The task graph of a tiled Cholesky factorisation, for replays. */
#ifndef INCR_TESTS_REPLAY_CHOLESKY_H
#define INCR_TESTS_REPLAY_CHOLESKY_H

#include "tests/replay/replay.h"

enum {
    REPLAY_POTRF,
    REPLAY_TRSM,
    REPLAY_SYRK,
    REPLAY_GEMM,
    REPLAY_CHOLESKY_CODELETS
};

/* `blocks` tiles a side, each of `side` x `side` floats. Earlier steps get higher priorities. */
void replay_cholesky(struct replay *replay, int blocks, double side);

#endif
