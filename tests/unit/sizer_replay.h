/* Runs the sizer against a model of a machine, with no noise unless it is asked for. */
#ifndef TESTS_SIZER_REPLAY_H
#define TESTS_SIZER_REPLAY_H

#include "codelets/kit/loop/size/sizer.h"

enum {
    MAX_WORKERS = 24
};

/* A piece is sent, computed and fetched. A device does each for one piece at a time. */
struct model {
    struct incr_traits traits;
    uint64_t room_units;
    double cost_us;         /* for each unit of ordinary weight, at full throughput */
    double launch_us;       /* for each piece */
    double first_launch_us; /* more, once */
    double cold_us;         /* more, inside each piece, where no clock tells it from the units */
    double filling_units;   /* a smaller piece takes as long as this */
    double allocation_us;   /* for each piece that does not stay */
    double send_us;         /* for each unit that is not there yet */
    double fetch_us;        /* for each unit that does not stay */
};

struct machine {
    uint64_t units;
    int count;
    struct model models[MAX_WORKERS];
    /* The total weight of the units before `x`, which runs from 0 to 1. NULL: all weigh 1. */
    double (*weight_up_to)(double x);
    /* While both kinds are running, devices and cores keep this part of their speed. 0: all. */
    double device_share, core_share;
    /* From `change_us` on, worker 0 takes this many times as long. 0: no change. */
    double slowdown, change_us;
    double crossing_us; /* before each run in which a device has a part of the range */
    double waking_us;   /* after each run of orders */
    double member_us;   /* in each run of a team, for each member but the caller */
    double noise;       /* each piece's time is off by up to this part */
};

struct outcome {
    double time_us;
    double calibration_us;
    double first_idle_us; /* when the first worker that had a piece did its last */
    int pieces, team_size;
    uint64_t units[MAX_WORKERS];
    uint64_t moved_units; /* sent to a device, or taken out of its share */
};

struct replay {
    struct machine machine;
    struct incr_sizer *sizer;
    double now_us;
    struct incr_span held[MAX_WORKERS];
    bool has_launched[MAX_WORKERS];
    unsigned seed;
};

struct replay replay_start(const struct machine *machine);

/* One run. It fails the test unless every unit is run exactly once, within the workers' limits. */
struct outcome replay_run(struct replay *replay);

#endif
