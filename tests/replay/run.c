/* The replay's event loop. */
#include "tests/replay/bus.h"
#include "tests/replay/replay.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    PIPELINE = 2
};

/* The policy's patience with an idle device, and room for a rest and a few slow polls. */
static const double LONGEST_LULL_US = 3e5;

struct use {
    struct job *job;
    struct use *next; /* of the same datum */
    int waits_for;    /* a count of ended uses for a write, and of ended writes for a read */
    bool writes;
};

struct datum {
    uint32_t tag;
    int writes_submitted, writes_ended, uses_submitted, uses_ended;
    struct use *first_blocked, *last;
};

struct job {
    struct replay_task *task;
    struct incr_task *record;
    struct use uses[REPLAY_OPERANDS];
    int obstacles; /* blocked uses, and a closed gate */
    int prefetched_to;
};

struct worker {
    struct job *jobs[PIPELINE]; /* in the order they will run */
    int count;
    bool running, awake;
    double alarm_us; /* 0 for none */
};

/* The planner's callbacks carry no context, so one replay runs at a time. */
static struct {
    struct replay *replay;
    const struct incr_machine *machine;
    struct incr_planner *planner;
    struct bus bus;
    struct datum *data;
    struct job *jobs;
    struct worker workers[REPLAY_WORKERS];
    int submitted, ended;
    int gate; /* the first submitted task behind a closed gate, or else `submitted` */
    bool throttled;
    double now_us, next_submission_us;
    double busy_us; /* when a worker, a link or the program was last at work */
} run;

static void require(bool holds, const char *rule)
{
    if (holds)
        return;
    fprintf(stderr, "replay: at %.0f us, broken rule: %s\n", run.now_us, rule);
    abort();
}

#define EACH_OPERAND(operand, task)                                                                \
    for (const struct replay_operand *(operand) = (task)->operands;                                \
         (operand) < (task)->operands + REPLAY_OPERANDS && (operand)->datum; (operand)++)

static const struct incr_device *device_of(int worker)
{
    return &run.machine->devices[run.machine->workers[worker].device];
}

double replay_clock_us(void)
{
    return run.now_us;
}

static double real_clock_us(void)
{
    struct timespec now = {0};
    if (run.replay->timed)
        clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * now.tv_sec + now.tv_nsec / 1e3;
}

/* Returns the length of the planner's call that has just ended. */
static double note_call(double start_us)
{
    const double time_us = real_clock_us() - start_us;
    run.replay->calls.longest_us = fmax(run.replay->calls.longest_us, time_us);
    return time_us;
}

static uint32_t locate(void *data, uint32_t nodes)
{
    const struct bus_datum *copies = data;
    return (copies->valid | copies->coming) & nodes;
}

static void fetch(const struct job *job, int node, double urgency)
{
    EACH_OPERAND (operand, job->task)
        run.bus.data[operand->datum].pins[node]++;
    EACH_OPERAND (operand, job->task)
        if (!operand->overwrites)
            bus_fetch(&run.bus, &run.bus.data[operand->datum], node, urgency);
}

static void unpin(const struct job *job, int node)
{
    EACH_OPERAND (operand, job->task)
        run.bus.data[operand->datum].pins[node]--;
}

/* Like StarPU, it prefetches for a task only once. */
static void prefetch(void *user, int worker, double urgency_us)
{
    struct job *job = user;
    require(!job->obstacles, "only a ready task is prefetched for");
    if (job->prefetched_to < 0)
        fetch(job, job->prefetched_to = device_of(worker)->node, urgency_us);
}

static bool has_arrived(void *user, int node)
{
    EACH_OPERAND (operand, ((const struct job *)user)->task)
        if (run.bus.data[operand->datum].coming >> node & 1)
            return false;
    return true;
}

static void wake_sleepers(void)
{
    int sleepers[REPLAY_WORKERS];
    for (int i = incr_planner_sleepers(run.planner, sleepers); i-- > 0;)
        run.workers[sleepers[i]].awake = true;
}

static bool may_run(const struct replay_task *task, int worker)
{
    return !(worker < 64 && task->excluded >> worker & 1) &&
           !(task->cores_only && device_of(worker)->accelerator);
}

static struct incr_eligibility eligibility_of(const struct replay_task *task)
{
    struct incr_eligibility eligibility = {0};
    uint32_t refused = 0;
    const int count = task->excluded ? run.machine->worker_count : run.machine->device_count;
    for (int i = 0; i < count; i++) {
        const int w = task->excluded ? i : run.machine->devices[i].first_worker;
        const int d = run.machine->workers[w].device;
        *(may_run(task, w) ? &eligibility.devices : &refused) |= INCR_BIT(d);
        if (may_run(task, w))
            eligibility.implementations[d] =
                task->implementations ? (1 << task->implementations) - 1 : 1;
    }
    eligibility.partial = refused & eligibility.devices;
    for (int w = 0; eligibility.partial && w < count; w++)
        eligibility.workers[w / 64] |= (uint64_t)may_run(task, w) << w % 64;
    return eligibility;
}

static void clear_obstacle(struct job *job, int releaser)
{
    if (--job->obstacles)
        return;
    const struct incr_eligibility eligibility = eligibility_of(job->task);
    const double start_us = real_clock_us();
    require(incr_planner_ready(run.planner, job->record, job->task->priority, &eligibility,
                               releaser, run.now_us + run.replay->push_us),
            "a task that some worker can run is queued");
    note_call(start_us);
    wake_sleepers();
}

static void unblock(struct datum *datum, int releaser)
{
    for (struct use *use;
         (use = datum->first_blocked) &&
         (use->writes ? datum->uses_ended : datum->writes_ended) >= use->waits_for;) {
        datum->first_blocked = use->next;
        clear_obstacle(use->job, releaser);
    }
}

static void submit(struct job *job)
{
    const struct replay_task *task = job->task;
    struct incr_request request = {
        .user = job,
        .signature = {.codelet_key = task->codelet + 1,
                      .implementations = task->implementations ? task->implementations : 1,
                      .unit = task->flops ? INCR_UNIT_FLOPS : INCR_UNIT_BYTES}};
    job->obstacles = 1;
    job->prefetched_to = -1;
    EACH_OPERAND (operand, task) {
        struct datum *datum = &run.data[operand->datum];
        struct bus_datum *copies = &run.bus.data[operand->datum];
        struct use *use = &job->uses[request.access_count];
        *use = (struct use){job, NULL,
                            operand->writes ? datum->uses_submitted : datum->writes_submitted,
                            operand->writes};
        *(datum->first_blocked ? &datum->last->next : &datum->first_blocked) = use;
        datum->last = use;
        datum->uses_submitted++;
        datum->writes_submitted += operand->writes;
        job->obstacles++;
        request.signature.bytes += copies->bytes;
        request.accesses[request.access_count++] = (struct incr_access){
            copies, datum->tag, 0, copies->bytes, !operand->overwrites, operand->writes};
    }
    request.signature.work = task->flops ? task->flops : fmax(request.signature.bytes, 1);
    const struct incr_eligibility eligibility = eligibility_of(task);
    const double start_us = real_clock_us();
    job->record = incr_planner_submit(run.planner, &request, &eligibility);
    note_call(start_us);
    require(job->record, "a submission succeeds");
    EACH_OPERAND (operand, task) {
        run.data[operand->datum].tag = request.accesses[operand - task->operands].tag;
        unblock(&run.data[operand->datum], -1);
    }
}

/* Like StarPU's, a full window stays shut until it is half empty, if `window_gap` says so. */
static bool may_submit(void)
{
    const int unfinished = run.submitted - run.ended, window = run.replay->window;
    run.throttled = window && unfinished >= window - (run.throttled ? run.replay->window_gap : 0);
    return run.submitted < run.replay->task_count && !run.throttled &&
           (!unfinished || !run.replay->tasks[run.submitted].after_barrier);
}

static void feed_tasks(void)
{
    while (may_submit() && run.next_submission_us <= run.now_us) {
        submit(&run.jobs[run.submitted++]);
        run.next_submission_us = run.submitted % 16 ? 0 : run.now_us + 16 * run.replay->submit_us;
    }
    for (; run.gate < run.submitted &&
           (!run.jobs[run.gate].task->after_gate || run.ended == run.gate);
         run.gate++)
        clear_obstacle(&run.jobs[run.gate], -1);
}

static bool has_data(const struct job *job, int worker)
{
    EACH_OPERAND (operand, job->task)
        if (!operand->overwrites &&
            !(run.bus.data[operand->datum].valid >> device_of(worker)->node & 1))
            return false;
    return true;
}

/* Returns whether the worker asked. Like StarPU's, it cannot while it is fetching. */
static bool poll(int w)
{
    struct worker *worker = &run.workers[w];
    if (!worker->awake || worker->count == (device_of(w)->accelerator ? PIPELINE : 1))
        return false;
    const bool stalled = w < 64 && run.replay->stalled >> w & 1 &&
                         run.now_us >= run.replay->stalled_from_us &&
                         run.now_us < run.replay->stalled_to_us;
    if (stalled || (worker->count && !has_data(worker->jobs[worker->count - 1], w)))
        return false;
    const struct incr_task *record = NULL;
    const bool asked = incr_planner_has_news(run.planner, w, replay_clock_us);
    if (asked) {
        const double start_us = real_clock_us();
        record = incr_planner_take(run.planner, w, run.now_us);
        run.replay->calls.deciding_us += note_call(start_us);
        run.replay->calls.decisions++;
        wake_sleepers();
    }
    if (!record && asked && !run.replay->poll_us)
        worker->alarm_us = incr_planner_alarm_us(run.planner, w);
    if (!(worker->awake = record))
        return true;
    struct job *job = record->user;
    require(!job->obstacles && job->record == record, "only a ready task is handed out");
    require(!job->task->runs++, "a task runs once");
    require(may_run(job->task, w), "a task runs on an eligible worker");
    if (job->prefetched_to >= 0) {
        require(job->prefetched_to == device_of(w)->node || has_arrived(job, job->prefetched_to),
                "no prefetch outlives its task");
        unpin(job, job->prefetched_to);
    }
    job->task->worker = w;
    job->task->reason = record->placed.reason;
    job->task->slack_us = record->placed.slack_us;
    job->task->implementation = record->placed.implementation;
    worker->jobs[worker->count++] = job;
    fetch(job, device_of(w)->node, BUS_FETCH);
    return true;
}

static void start_if_possible(int w)
{
    struct worker *worker = &run.workers[w];
    if (worker->running || !worker->count || !has_data(worker->jobs[0], w))
        return;
    struct replay_task *task = worker->jobs[0]->task;
    worker->running = true;
    task->start_us = run.now_us;
    task->end_us = run.now_us + run.replay->cost_us(run.replay, task, run.now_us);
    incr_task_start(worker->jobs[0]->record, run.now_us);
}

static void end_if_due(int w)
{
    struct worker *worker = &run.workers[w];
    if (!worker->running || worker->jobs[0]->task->end_us > run.now_us)
        return;
    const struct job *job = worker->jobs[0];
    incr_task_stop(job->record, run.now_us);
    const double start_us = real_clock_us();
    incr_planner_finish(run.planner, job->record);
    note_call(start_us);
    wake_sleepers();
    unpin(job, device_of(w)->node);
    EACH_OPERAND (operand, job->task) {
        struct datum *datum = &run.data[operand->datum];
        datum->uses_ended++;
        datum->writes_ended += operand->writes;
        if (operand->writes)
            bus_write(&run.bus, &run.bus.data[operand->datum], device_of(w)->node);
        if (operand->last_write)
            bus_fetch(&run.bus, &run.bus.data[operand->datum], 0, BUS_IDLE);
    }
    worker->jobs[0] = worker->jobs[1];
    worker->count--;
    worker->running = false;
    worker->awake = true;
    run.ended++;
    EACH_OPERAND (operand, job->task)
        unblock(&run.data[operand->datum], w);
}

static void advance_to(double time_us)
{
    const uint32_t reached = bus_advance(&run.bus, time_us - run.now_us);
    for (int d = 0; reached && d < run.machine->device_count; d++)
        if (run.machine->devices[d].accelerator && reached >> run.machine->devices[d].node & 1)
            run.workers[run.machine->devices[d].first_worker].awake = true;
    run.now_us = time_us;
}

static void step(void)
{
    feed_tasks();
    for (bool asked = true; asked;) {
        asked = false;
        for (int w = run.machine->worker_count; w-- > 0;) {
            start_if_possible(w);
            asked |= poll(w);
        }
    }
    const double poll_us = run.replay->poll_us ? run.replay->poll_us : INFINITY;
    double next_us = run.now_us + fmin(bus_next_us(&run.bus), poll_us);
    if (may_submit())
        next_us = fmin(next_us, run.next_submission_us);
    bool busy = run.bus.count || may_submit();
    for (int w = 0; w < run.machine->worker_count; w++) {
        busy |= run.workers[w].running;
        run.workers[w].awake |= run.replay->poll_us > 0;
        if (run.workers[w].alarm_us > run.now_us)
            next_us = fmin(next_us, run.workers[w].alarm_us);
        if (run.workers[w].running && run.workers[w].jobs[0]->task->end_us < next_us)
            next_us = run.workers[w].jobs[0]->task->end_us;
    }
    if (busy || run.replay->stalled)
        run.busy_us = next_us;
    require(next_us < 1e10 && next_us - run.busy_us < LONGEST_LULL_US,
            "while tasks remain, something happens");
    advance_to(next_us);
    for (int w = 0; w < run.machine->worker_count; w++) {
        run.workers[w].awake |= run.workers[w].alarm_us == next_us;
        end_if_due(w);
    }
}

static void describe_links(const struct replay *replay, struct incr_machine *machine)
{
    const double advertised = replay->advertised_bytes_per_us ? replay->advertised_bytes_per_us
                                                              : replay->bus_bytes_per_us;
    for (int from = 0; from < machine->node_count; from++)
        for (int to = 0; to < machine->node_count; to++) {
            const bool peers = from && to && replay->peer_bytes_per_us;
            if (from != to)
                machine->links[from][to] =
                    (struct incr_link){10, 1 / (peers ? replay->peer_bytes_per_us : advertised)};
        }
}

/* With `wont_use`, marks the last write of each datum. */
static void mark_last_writes(struct replay *replay)
{
    for (int i = replay->task_count; replay->wont_use && i-- > 0;)
        for (struct replay_operand *operand = replay->tasks[i].operands;
             operand < replay->tasks[i].operands + REPLAY_OPERANDS; operand++)
            if (operand->writes) {
                operand->last_write = !run.bus.data[operand->datum].valid;
                run.bus.data[operand->datum].valid = 1;
            }
    if (replay->wont_use)
        incr_planner_results_leave(run.planner);
}

double replay_run(struct replay *replay)
{
    const struct incr_runtime runtime = {locate, prefetch, has_arrived, replay->poll_us > 0};
    struct incr_machine *machine = &replay->knowledge->machine;
    describe_links(replay, machine);
    run = (__typeof__(run)){
        .replay = replay,
        .machine = machine,
        .planner = incr_planner_create(replay->knowledge, &runtime),
        .bus = {.replay = replay, .data = calloc(replay->datum_count, sizeof *run.bus.data)},
        .data = calloc(replay->datum_count, sizeof *run.data),
        .jobs = calloc(replay->task_count, sizeof *run.jobs)};
    require(run.planner && run.bus.data && run.data && run.jobs, "there is memory");
    for (int w = 0; w < machine->worker_count; w++)
        incr_planner_set_member(run.planner, w, true, 0);
    mark_last_writes(replay);
    for (int i = 0; i < replay->datum_count; i++)
        run.bus.data[i] = (struct bus_datum){.bytes = replay->datum_bytes[i], .valid = 1};
    for (int i = 0; i < replay->task_count; i++)
        run.jobs[i].task = &replay->tasks[i];

    while (run.ended < replay->task_count)
        step();
    for (int i = 0; i < replay->datum_count; i++) {
        bus_fetch(&run.bus, &run.bus.data[i], 0, BUS_FETCH);
        while (!(run.bus.data[i].valid & 1))
            advance_to(run.now_us + bus_next_us(&run.bus));
    }

    incr_planner_destroy(run.planner);
    free(run.bus.copies);
    free(run.bus.data);
    free(run.data);
    free(run.jobs);
    return run.now_us;
}
