/* Every tuning constant of placement. docs/policy.md gives the rules that use them. */
#ifndef INCR_PLACE_CONSTANTS_H
#define INCR_PLACE_CONSTANTS_H

/* Plans (dispatch.c, seat.c) */

/* An accelerator holds one task to run and one to fetch. Deeper plans commit too early. */
static const double PLAN_DEPTH = 2;
/* A task shorter than this is not worth a careful choice, or a trip to the lock of its own. */
static const double BRIEF_US = 50;
/* About what it takes to launch anything on an accelerator. */
static const double LAUNCH_US = 15;
/* A core that declines waits this share of the task's time before it looks again. */
static const double REST_SHARE = 0.02;
/* A worker that has not come for its task after this long is busy elsewhere. */
static const double PATIENCE_US = 2000;
/* The bus's backlog is at most this many full plans of every accelerator. */
static const double BACKLOG_PLANS = 2;

/* Choice (choose.c) */

/* Tasks looked at from each end of a queue. More find more data already in place. */
static const double URGENT_CANDIDATES = 32;
static const double RELAXED_CANDIDATES = 2;
/* A transfer also delays other devices' transfers, so it counts for more than its length. */
static const double TRANSFER_WEIGHT = 2;
/* Hidden behind other tasks, it still counts this much, so that data in place wins a tie. */
static const double HIDDEN_TRANSFER_SHARE = 0.1;
/* Halving a task's slack is worth nearly as much as doubling the device's speed on it. */
static const double URGENCY_WEIGHT = 0.9;
/* In the score's logarithm: a higher priority wins unless the device suits it 2.7 times worse. */
static const double PRIORITY_BONUS = 1;

/* The horizon (survey.c, rank.c, gate.c, group.c) */

/* How far a path's tasks are taken to queue, from 0 (never) to 1 (until it fills the horizon). */
static const double STRETCH = 0.4;
/* Work whose time is a guess counts this much, since too long a horizon is the dearer mistake. */
static const double GUESSED_AREA_SHARE = 0.4;
/* Under a window: work still to come, as a share of the time so far, if tasks are independent; */
static const double STREAM_FORECAST = 0.25;
/* and otherwise the unseen successors of any task, as a share of the horizon. */
static const double UNSEEN_SHARE = 0.4;
/* A task that still waits when others end this long after its data was free has a hidden wait. */
static const double GATE_US = 200;
/* Tasks that a group's gating is judged on. */
static const double GATE_MEMORY = 8;
/* Samples on cores that scatter by more than this show tasks of uneven cost. */
static const double UNEVEN_SPREAD = 0.2;
/* A device's worst slowdown on such tasks fades over this many of its samples. */
static const double SLOWDOWN_MEMORY = 32;

/* Acceptance and probes (accept.c, probe.c) */

/* A device this many times slower than another is slow; smaller gaps may be noise. */
static const double SLOW_RATIO = 2;
/* After this long with no event, any worker takes any task that it can run. */
static const double STALL_US = 1e6;
/* A guess is scaled by this for a task that nothing waits for, so that small batches try cores. */
static const double PROBE_OPTIMISM = 0.5;
/* A first task on a core may take this share of the horizon, if others wait for it. */
static const double PROBE_HORIZON_SHARE = 0.6;
/* Where flops are known, cores wait this share of their guessed time for the accelerator's, */
static const double HEAD_START = 0.25;
/* and a probe is expected to waste this share of its own time. */
static const double PROBE_RISK = 0.15;
/* Retries may always waste this share of the run, */
static const double RETRY_BUDGET = 0.01;
/* plus this share of what the device would add at its best, */
static const double RETRY_GAIN_SHARE = 0.5;
/* which is at least this much if a device this many times faster would fit the horizon, */
static const double RETRY_LEAST_GAIN = 0.08;
static const double RETRY_REACH = 10;
/* and which each failed retry multiplies by this. */
static const double RETRY_DECAY = 0.7;

/* Observation (observe.c) */

/* A shorter fetch is mostly latency, and says nothing of the link's bandwidth. */
static const double TELLING_FETCH_US = 100;

#endif
