/* Every tuning constant of the estimates. docs/policy.md gives the rules that use them. */
#ifndef INCR_ESTIMATE_CONSTANTS_H
#define INCR_ESTIMATE_CONSTANTS_H

/* A sample is an outlier beyond this many spreads, and never within a factor of e^0.4 = 1.5. */
static const double OUTLIER_SPREADS = 3;
static const double OUTLIER_MIN_LOG = 0.4;
/* Caches, clocks and lazy compilers slow the first few tasks, so a faster one replaces them. */
static const double WARM_UP_SAMPLES = 3;
/* Samples in a mean: few, to follow drift, unless they scatter by more than this spread. */
static const double SHORT_MEMORY = 8;
static const double LONG_MEMORY = 32;
static const double SCATTERED_SPREAD = 0.2;

/* With nothing to go on: a task's time on a core, and how many cores an accelerator equals. */
static const double GUESS_TASK_US = 1000;
static const double GUESS_SPEEDUP = 10;
/* On dense algebra, the fastest accelerators equal this many. */
static const double GUESS_TOP_SPEEDUP = 2000;
/* A core on tuned code, 20 GFlop/s. It keeps a task that would last the whole run off a core. */
static const double GUESS_CORE_FLOPS_PER_US = 20e3;
/* How many times longer than its guess a task may well take on a core that never ran it. */
static const double GUESS_DOUBT = 2.3;
/* The same for a figure borrowed from another size, device or codelet that was measured. */
static const double BORROWED_DOUBT = 1.3;
/* And for a measured figure, in spreads: about one task in ten takes longer. */
static const double MEASURED_DOUBT_SPREADS = 1.5;

/* A core stops sharing the others' figures once it is steadily this many times slower. */
static const double SLOW_CORE_RATIO = 1.4;
/* A fit is borrowed with confidence up to this many octaves from a measured size. */
static const double NEAR_OCTAVES = 2;
/* Late transfers that it takes to mark a link as slower than advertised. */
static const double SLOW_LINK_SAMPLES = 4;

/* Any estimate may turn out too slow by this many times its doubt. */
static const double HOPED_SPEEDUP = 1.5;
/* Probes may always waste this share of the run, */
static const double PROBE_BUDGET = 0.01;
/* and bring good news this often. Two failures multiply the chance by it again. */
static const double PROBE_CHANCE = 0.4;

#endif
