#include "apps/incr/reports/advice.h"

#include "apps/incr/print.h"
#include "apps/incr/reports/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* StarPU spends about a tenth of these times on each task. */
static const double SHORT_CORE_TASK_US = 20, SHORT_ACCELERATOR_TASK_US = 200;
/* A change that gains less of the run is not worth making. */
static const double NOTABLE_SHARE = 0.1;
/* Tiles are large enough when starting their tasks takes this share of the bound. */
static const double FAIR_OVERHEAD = 0.05;
/* StarPU measures the bus with pinned memory. Transfers that take so much longer had none. */
static const double UNPINNED_SLOWDOWN = 1.5;
/* A datum below this size is a counter, a sum or a token, which smaller tiles would share too. */
static const double SMALLEST_TILE_BYTES = 1024;

enum {
    ENOUGH_TASKS = 8,
    WEIGHED_CODELETS = 16, /* each costs a split of the work */
    MAX_SHRINKING = 16,    /* beyond that, the kernels' speeds would be others */
    MAX_GROWTH = 1024
};

struct adviser {
    const struct incr_report *report;
    const struct incr_report_limits *limits;
    const struct incr_report_codelet *main; /* the one with the most time */
    double work_us; /* the bound on the work, as this program works it out */
    json_t *advice; /* the greatest gain first */
};

static void advise(const struct adviser *self, const char *kind, double gain_us, json_t *title,
                   json_t *text)
{
    incr_json_insert(self->advice, "gain_us", INCR_FALLING,
                     json_pack("{ss so so so}", "kind", kind, "title", title, "text", text,
                               "gain_us", incr_json_figure(gain_us)));
}

static bool is_notable(const struct adviser *self, double gain_us)
{
    return gain_us >= NOTABLE_SHARE * self->report->elapsed_us;
}

static bool is_made_by(const struct incr_report_codelet *codelet, const char *maker)
{
    return codelet->maker && strcmp(codelet->maker, maker) == 0;
}

/* The words for whoever made the main codelet's tasks. */
static const char *remedy(const struct adviser *self, const char *program, const char *loop,
                          const char *grid)
{
    return is_made_by(self->main, "loop") ? loop : is_made_by(self->main, "grid") ? grid : program;
}

static double power_of_two(double factor, double most)
{
    return exp2(fmax(1, fmin(round(log2(factor)), floor(log2(fmax(most, 2))))));
}

/* If its tasks took no time, the run would lose their work, their part of the path, and their share
 * of the waits for tasks and workers. It could not fall below what is left of the bounds. */
static double kernel_gain_us(const struct adviser *self, const struct incr_report_codelet *codelet)
{
    const struct incr_report_limits *limits = self->limits;
    const double work_us = incr_work_bound_us(self->report, codelet);
    const double spared_us = fmax(0, self->work_us - work_us);
    const double share = fmax(spared_us / self->work_us, codelet->path_us / limits->path_us);
    const double waits_us =
        limits->above_us[INCR_CAUSE_PATH] + limits->above_us[INCR_CAUSE_PLACEMENT];
    const double left_us =
        fmax(work_us, fmax(limits->path_us - codelet->path_us, limits->links_us));
    return fmin(spared_us + codelet->path_us + fmax(share, 0) * waits_us,
                self->report->elapsed_us - left_us);
}

/* The kind of an accelerator that could not run the codelet, unless another one could. */
static const char *unused_accelerator(const struct incr_report *report,
                                      const struct incr_report_codelet *codelet)
{
    const char *unused = NULL;
    for (size_t d = report->device_count; d-- > 0;) {
        if (!incr_is_accelerator(&report->devices[d]))
            continue;
        if (incr_row_is_eligible(&codelet->rows[d]))
            return NULL;
        unused = report->devices[d].kind;
    }
    return unused;
}

static void advise_on_kernel(const struct adviser *self, const struct incr_report_codelet *codelet,
                             double gain_us)
{
    const struct incr_report *report = self->report;
    const char *device = unused_accelerator(report, codelet);
    advise(self, device ? "port_kernel" : "faster_kernel", gain_us,
           device ? json_sprintf("Port %s to %s", codelet->name, device)
                  : json_sprintf("Speed up %s", codelet->name),
           json_sprintf("It takes %.0f%% of the computing and %.0f%% of the critical path%s.%s",
                        100 * incr_codelet_compute_us(report, codelet) / report->compute_us,
                        100 * codelet->path_us / fmax(self->limits->path_us, 1e-9),
                        device ? ", and runs only on cores" : "",
                        device && codelet->maker ? " Give its spec a source or a cuda function."
                        : device                 ? " A faster kernel for the cores helps too."
                                                 : ""));
}

/* The kernel with the most to gain, and any other that is worth porting. */
static void check_kernels(const struct adviser *self, const size_t *order)
{
    const struct incr_report *report = self->report;
    if (!self->limits->known || self->limits->cause > INCR_CAUSE_PATH)
        return;
    const struct incr_report_codelet *best = NULL;
    double best_us = 0;
    for (size_t c = 0; c < report->codelet_count; c++) {
        const struct incr_report_codelet *codelet = &report->codelets[order[c]];
        const double gain_us =
            c < WEIGHED_CODELETS || codelet->path_us ? kernel_gain_us(self, codelet) : 0;
        if (gain_us > best_us) {
            best = codelet;
            best_us = gain_us;
        }
        if (is_notable(self, gain_us) && unused_accelerator(report, codelet))
            advise_on_kernel(self, codelet, gain_us);
    }
    if (best && !(is_notable(self, best_us) && unused_accelerator(report, best)))
        advise_on_kernel(self, best, best_us);
}

/* Starting a task on an accelerator is in part inside the task's own time. */
static double short_task_us(const struct incr_report_device *device)
{
    return incr_is_accelerator(device) ? fmax(SHORT_ACCELERATOR_TASK_US, 3 * device->overhead_us)
                                       : SHORT_CORE_TASK_US;
}

/* The main codelet on the device that did most of its work. */
struct main_task {
    const struct incr_report_device *device;
    double tasks, time_us;
};

static struct main_task main_task_of(const struct adviser *self)
{
    size_t busiest = 0;
    for (size_t d = 0; d < self->report->device_count; d++)
        busiest = self->main->rows[d].work > self->main->rows[busiest].work ? d : busiest;
    const struct incr_report_row *row = &self->main->rows[busiest];
    return (struct main_task){&self->report->devices[busiest], row->tasks,
                              row->mean_us - row->warm_up_us / fmax(row->tasks, 1)};
}

/* The share of the device's time in which threads other than the program's own had its cores. */
static double lost_to_others(const struct adviser *self, const struct incr_report_device *device)
{
    const double own = self->report->program_us / self->report->elapsed_us / device->workers;
    return fmax(0, device->preempted - (device->shares_core ? 0 : own));
}

/* Larger tasks lengthen the critical path in proportion, or less. It must not outgrow the run,
 * which it cannot if one worker could do all the computing in that time. A loop cuts its own. */
static double room_to_grow(const struct adviser *self, const struct main_task *task)
{
    const struct incr_report *report = self->report;
    if (is_made_by(self->main, "loop"))
        return MAX_GROWTH;
    const double room = report->compute_us <= report->elapsed_us
                            ? task->tasks
                            : report->elapsed_us / (2 * fmax(self->limits->path_us, task->time_us));
    return fmin(room, MAX_GROWTH);
}

static void check_small_tiles(const struct adviser *self)
{
    const struct main_task task = main_task_of(self);
    const double short_us = short_task_us(task.device), room = room_to_grow(self, &task);
    const bool brief = task.time_us < short_us;
    const double lost_us = self->limits->above_us[INCR_CAUSE_OVERHEAD];
    /* A worker that loses its core between two tasks seems slow to start the second. */
    const double sure_us = lost_us - task.device->preempted * self->report->elapsed_us;
    if (self->report->tasks < ENOUGH_TASKS || room < 2 || !(brief || is_notable(self, sure_us)))
        return;
    /* With brief tasks, even their own time and the program's may be nearly all fixed cost. */
    const double gain_us =
        brief ? self->report->elapsed_us - incr_work_bound_us(self->report, self->main) : lost_us;
    const double factor = power_of_two(
        fmax(lost_us / (FAIR_OVERHEAD * self->limits->bound_us), short_us / task.time_us), room);
    advise(self, "small_tiles", gain_us,
           json_sprintf("Give each task about %.0f times the work", factor),
           json_sprintf("A task of %s takes %s on %s, and starting it is much of its cost. %s",
                        self->main->name, incr_duration_us(task.time_us).letters, task.device->name,
                        remedy(self, "Use fewer, larger tiles.",
                               "Give each run of the loop more items, or join loops that follow "
                               "one another into one.",
                               "Set a larger tile in the grid's spec.")));
}

static const struct incr_report_codelet *most_on_path(const struct adviser *self)
{
    const struct incr_report_codelet *most = self->main;
    for (size_t c = 0; c < self->report->codelet_count; c++)
        if (self->report->codelets[c].path_us > most->path_us)
            most = &self->report->codelets[c];
    return most;
}

static struct incr_text chain_words(const struct incr_report_limits *limits)
{
    if (!limits->linked_by)
        return (struct incr_text){""};
    return incr_chain_words(limits->chain_tasks, limits->linked_by, limits->chain_bytes);
}

static void advise_on_chain(const struct adviser *self, double gain_us)
{
    const struct incr_report_limits *limits = self->limits;
    advise(self, "chain", gain_us, json_sprintf("Break the chain of %s", most_on_path(self)->name),
           json_sprintf("The critical path takes %s%s. %s",
                        incr_duration_us(limits->path_us).letters, chain_words(limits).letters,
                        strcmp(limits->linked_by, "data") == 0
                            ? "Give tasks data of their own, use STARPU_R where they only read, or "
                              "STARPU_REDUX where they add to it."
                            : "Declare only the dependencies that the results need, or run "
                              "several chains side by side."));
}

/* Smaller tasks are more tasks, each of which the program must submit and StarPU start. That must
 * cost at most half of the gain, and the program must keep ahead of the shorter run. */
static double room_to_shrink(const struct adviser *self, double gain_us)
{
    const double *above_us = self->limits->above_us;
    const double cost_us = above_us[INCR_CAUSE_SUBMISSION] + above_us[INCR_CAUSE_OVERHEAD];
    const struct main_task task = main_task_of(self);
    return fmin(
        fmin(task.time_us / (2 * short_task_us(task.device)), 1 + gain_us / (2 * cost_us)),
        fmin((self->report->elapsed_us - gain_us / 2) / self->report->program_us, MAX_SHRINKING));
}

/* A critical path should come to half of the bound on the work, so that there are tasks to choose
 * from. If it does, workers that wait for tasks wait for another reason, such as a busy machine.
 * Tasks with a part of the work shorten a path of tiles in proportion, or more. */
static void check_path(const struct adviser *self)
{
    const struct incr_report_limits *limits = self->limits;
    const double gain_us = fmin(limits->above_us[INCR_CAUSE_PATH], limits->path_us) +
                           fmax(0, limits->path_us - fmax(limits->work_us, limits->links_us));
    if (!is_notable(self, gain_us) || 2 * limits->path_us < limits->work_us ||
        is_made_by(self->main, "loop"))
        return;
    const double room = room_to_shrink(self, gain_us);
    if (limits->linked_by && !self->main->maker &&
        (limits->chain_bytes < SMALLEST_TILE_BYTES || room < 2))
        advise_on_chain(self, fmax(gain_us, self->report->elapsed_us -
                                                fmax(limits->work_us, limits->links_us)));
    else if (room >= 2)
        advise(self, "large_tiles", gain_us,
               json_sprintf("Give each task about 1/%.0f of the work",
                            power_of_two(2 * limits->path_us / limits->work_us, room)),
               json_sprintf("Too few tasks could run at once. The work, shared out, takes %s, and "
                            "the critical path %s%s. %s A kernel may be slower on small tiles, so "
                            "try the sizes with incr compare.",
                            incr_duration_us(limits->work_us).letters,
                            incr_duration_us(limits->path_us).letters, chain_words(limits).letters,
                            remedy(self, "Use more, smaller tiles.", "",
                                   "Set a smaller tile in the grid's spec.")));
}

/* Tiles cannot both grow and shrink, so only the greater gain is kept. */
static void check_tiles(const struct adviser *self)
{
    struct adviser either = *self;
    either.advice = json_array();
    check_small_tiles(&either);
    check_path(&either);
    if (json_array_size(either.advice))
        incr_json_insert(self->advice, "gain_us", INCR_FALLING,
                         json_incref(json_array_get(either.advice, 0)));
    json_decref(either.advice);
}

static void check_submission(const struct adviser *self)
{
    const double gain_us = self->limits->above_us[INCR_CAUSE_SUBMISSION];
    if (!is_notable(self, gain_us))
        return;
    advise(self, "few_ready_tasks", gain_us,
           json_string(self->limits->known ? "Submit tasks faster" : "Too few tasks were ready"),
           json_sprintf(
               "For %s the workers had no task to take. %s", incr_duration_us(gain_us).letters,
               remedy(self,
                      "Submit tasks further ahead and wait for them less often, or turn "
                      "what the program does between them into tasks.",
                      "That is the time between the loop's runs, in runs so brief that the "
                      "calling thread did them, and in the wait for each run's last piece "
                      "and results. Turn the code between runs into loops, and create a "
                      "repeated loop once, with incr_loop_create().",
                      "Ask incr_grid_step() for several steps at once, and reduce, "
                      "gather and save less often.")));
}

/* An accelerator that was given little or none of the main codelet, because of its transfers. */
static const struct incr_report_device *starved_accelerator(const struct adviser *self)
{
    for (size_t d = 0; d < self->report->device_count; d++) {
        const struct incr_report_row *row = &self->main->rows[d];
        if (incr_is_accelerator(&self->report->devices[d]) && row->left_out &&
            strstr(row->left_out, "transfers"))
            return &self->report->devices[d];
    }
    return NULL;
}

/* The policy does not time a loop's transfers, but sees how long its pieces wait for them. */
static double slowdown_of(const struct adviser *self)
{
    double slowdown = self->limits->slowdown;
    for (size_t d = 0; is_made_by(self->main, "loop") && d < self->report->device_count; d++) {
        const struct incr_report_row *row = &self->main->rows[d];
        if (row->tasks >= ENOUGH_TASKS && row->fetch_us > SHORT_ACCELERATOR_TASK_US)
            slowdown = fmax(slowdown, row->transfer_us / row->fetch_us);
    }
    return slowdown;
}

static void check_transfers(const struct adviser *self)
{
    const struct incr_report_limits *limits = self->limits;
    const double lost_us = limits->above_us[INCR_CAUSE_TRANSFERS] +
                           fmax(0, limits->links_us - fmax(limits->work_us, limits->path_us));
    /* A program that waits for its results submits nothing meanwhile. */
    const bool busy = is_notable(self, fmax(lost_us, limits->links_us));
    const double gain_us = lost_us + (busy ? limits->above_us[INCR_CAUSE_SUBMISSION] : 0);
    const struct incr_report_device *starved = starved_accelerator(self);
    const char *how = remedy(
        self,
        "Keep the data registered, acquire it in main memory less often, and do more work on each "
        "tile while it is on the device.",
        "Add INCR_KEEP to the arrays that the program does not touch between runs.",
        "Gather, save and call incr_grid_wait() less often. Larger tiles have less halo to move.");
    if (!is_notable(self, gain_us)) {
        if (starved)
            advise(
                self, "transfers", NAN,
                json_sprintf("Transfers cost more than %s gains", starved->name),
                json_sprintf("It was left out of %s for that reason. %s", self->main->name, how));
        return;
    }
    advise(self, "transfers", gain_us,
           limits->moved_bytes >= 1e6
               ? json_sprintf("Move less than %.0f MB", limits->moved_bytes / 1e6)
               : json_string("Move less data"),
           json_sprintf("Workers waited %s for data%s. %s", incr_duration_us(lost_us).letters,
                        is_notable(self, gain_us - lost_us)
                            ? ", and the program may have waited for its results"
                            : "",
                        how));
    const double slowdown = slowdown_of(self);
    if (slowdown >= UNPINNED_SLOWDOWN && !is_made_by(self->main, "grid"))
        advise(self, "pinned_memory", gain_us * (1 - 1 / slowdown), json_string("Pin the memory"),
               json_sprintf("Transfers took %.1f times as long as StarPU measured with pinned "
                            "memory. If the data comes from malloc(), take it from %s. If it is "
                            "pinned already, the bus was busy or the device was allocating.",
                            slowdown, remedy(self, "starpu_malloc()", "incr_pinned_alloc()", "")));
}

static void check_results(const struct adviser *self)
{
    const double gain_us = self->limits->unsent_us;
    if (!self->main->maker && is_notable(self, gain_us))
        advise(self, "wont_use", gain_us, json_string("Send results home while tasks run"),
               json_sprintf("They were still on a device when the last task ended, and took about "
                            "%s to fetch, which the run time leaves out. Call "
                            "starpu_data_wont_use() on each tile after submitting its last task.",
                            incr_duration_us(gain_us).letters));
}

/* A core for the driver is one worker fewer. The accelerator must gain more work than that did. */
static bool core_pays(const struct adviser *self, const struct incr_report_device *accelerator)
{
    const struct incr_report *report = self->report;
    const double busy = (accelerator->compute_us + accelerator->transfer_us) / report->elapsed_us;
    double core_work = 0;
    for (size_t d = 0; d < report->device_count; d++)
        if (!incr_is_accelerator(&report->devices[d]))
            core_work = fmax(core_work, self->main->rows[d].work / report->devices[d].workers);
    return self->main->rows[accelerator - report->devices].work * busy * accelerator->preempted >
           core_work * (1 - accelerator->preempted);
}

/* A driver takes less than a core from the worker beside it. If the cores lost more than that, the
 * machine is busy, and a core of the driver's own would be shared too. */
static bool drivers_explain_loss(const struct incr_report *report)
{
    double cores = 0;
    for (const struct incr_report_device *device = report->devices;
         device < report->devices + report->device_count; device++)
        cores += incr_is_accelerator(device) ? -device->shares_core
                                             : device->preempted * device->workers;
    return cores < 0;
}

static void check_cores(const struct adviser *self)
{
    const struct incr_report *report = self->report;
    const struct incr_report_device *worst = NULL;
    double compute_us = 0;
    for (size_t d = 0; d < report->device_count; d++)
        compute_us = fmax(compute_us, report->devices[d].compute_us / report->devices[d].workers);
    for (const struct incr_report_device *device = report->devices;
         device < report->devices + report->device_count; device++) {
        if (!is_notable(self, lost_to_others(self, device) * report->elapsed_us) ||
            device->compute_us / device->workers < NOTABLE_SHARE * compute_us)
            continue;
        if (incr_is_accelerator(device) && device->shares_core) {
            worst = device;
            break;
        }
        worst = !worst || device->preempted > worst->preempted ? device : worst;
    }
    if (!worst)
        return;
    const bool is_ours =
        worst->shares_core && (!incr_is_accelerator(worst) || drivers_explain_loss(report));
    const bool driver = is_ours && incr_is_accelerator(worst);
    if (driver && !core_pays(self, worst))
        return;
    advise(self, driver ? "driver_core" : "shared_cores", worst->preempted * report->elapsed_us,
           driver    ? json_sprintf("Leave a core to the driver of %s", worst->name)
           : is_ours ? json_string("Start no more workers than there are cores")
                     : json_string("Give the process cores of its own"),
           json_sprintf("Other threads kept %s off its core for %.0f%% of the time. %s",
                        worst->name, 100 * worst->preempted,
                        is_ours
                            ? "StarPU put two workers on one core: lower STARPU_NCPU, or unset it."
                            : "StarPU's idle workers spin, and each process takes the same cores "
                              "unless it is told otherwise. Give each its own with the launcher or "
                              "taskset. Keep libraries' own threads "
                              "off them, as with OMP_NUM_THREADS=1."));
}

static void check_cleaner(const struct adviser *self)
{
    bool fetched = false;
    for (size_t d = 0; d < self->report->device_count; d++)
        fetched |= self->main->rows[d].fetch_us > 0;
    if (self->report->cleaner && fetched)
        advise(self, "cleaner", NAN, json_string("StarPU's background cleaner was on"),
               json_string("It copies tiles home from a device that may be about to write them "
                           "again. Set STARPU_MINIMUM_CLEAN_BUFFERS=0, as incr run does."));
}

json_t *incr_advice(const struct incr_report *report)
{
    if (!report->codelet_count || !report->elapsed_us)
        return json_array();
    size_t *order = incr_codelets_by_time(report);
    const struct adviser self = {report, &report->limits, &report->codelets[order[0]],
                                 incr_work_bound_us(report, NULL), json_array()};
    check_kernels(&self, order);
    check_tiles(&self);
    check_submission(&self);
    check_transfers(&self);
    check_results(&self);
    check_cores(&self);
    check_cleaner(&self);
    free(order);
    return self.advice;
}
