/* The replay's event loop. */
#include "tests/replay/bus.h"
#include "tests/replay/replay.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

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
    int writes_submitted, writes_ended, uses_submitted, uses_ended;
    struct use *first_blocked, *last;
};

struct job {
    struct replay_task *task;
    struct incr_task *record;
    struct use uses[REPLAY_OPERANDS];
    int obstacles; /* blocked uses, a declared dependency, and a closed gate */
    int prefetched_to;
    struct job *followers, *next_follower; /* by declared dependencies */
    bool ended;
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
    bool throttled, locked;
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
static void prefetch(void *user, int worker)
{
    struct job *job = user;
    require(!run.locked, "nothing is prefetched under the lock");
    require(!job->obstacles, "only a ready task is prefetched for");
    if (job->prefetched_to < 0)
        fetch(job, job->prefetched_to = device_of(worker)->node, 1);
}

static bool has_arrived(void *user, int node)
{
    EACH_OPERAND (operand, ((const struct job *)user)->task)
        if (run.bus.data[operand->datum].coming >> node & 1)
            return false;
    return true;
}

static void lock(void)
{
    require(!run.locked, "the lock is not taken twice");
    run.locked = true;
}

static bool try_lock(void)
{
    lock();
    return true;
}

static void unlock(void)
{
    run.locked = false;
}

static void wake(void *context, int worker)
{
    (void)context;
    require(!run.locked, "nobody is woken under the lock");
    run.workers[worker].awake = true;
}

static void reject(void *context, void *user)
{
    (void)context, (void)user;
    require(false, "a task that some worker can run is queued");
}

static int successors(void *context, struct incr_task *task, struct incr_task **found, int room)
{
    const struct job *job = task->user;
    int count = 0;
    (void)context;
    require(!job->task->runs, "only a task that has not started is asked for its successors");
    for (job = job->followers; job && count < room; job = job->next_follower)
        found[count++] = job->record;
    return count;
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
        *(may_run(task, w) ? &eligibility.ability.devices : &refused) |= INCR_BIT(d);
        if (may_run(task, w))
            eligibility.ability.implementations[d] =
                task->implementations ? (1 << task->implementations) - 1 : 1;
    }
    eligibility.partial = refused & eligibility.ability.devices;
    for (int w = 0; eligibility.partial && w < count; w++)
        eligibility.workers[w / 64] |= (uint64_t)may_run(task, w) << w % 64;
    return eligibility;
}

static void clear_obstacle(struct job *job, int releaser)
{
    if (--job->obstacles)
        return;
    if (job->task->excluded) {
        job->record->choice = malloc(sizeof *job->record->choice);
        require(job->record->choice, "there is memory");
        *job->record->choice = eligibility_of(job->task);
    }
    incr_planner_push(run.planner, releaser,
                      (struct incr_job){job, job->record, {job->task->priority, 0}},
                      job->record->sequence * 0x9E3779B9U, run.now_us + run.replay->push_us);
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
    struct incr_task *record = job->record = incr_planner_draw(run.planner, -1, REPLAY_OPERANDS);
    require(record, "a submission succeeds");
    record->user = job;
    record->sequence = job - run.jobs;
    record->ability = eligibility_of(task).ability;
    record->signature = (struct incr_signature){
        .codelet_key = task->codelet + 1,
        .implementations = task->implementations ? task->implementations : 1,
        .unit = task->flops ? INCR_UNIT_FLOPS : INCR_UNIT_BYTES};
    job->obstacles = 1;
    job->prefetched_to = -1;
    EACH_OPERAND (operand, task) {
        struct datum *datum = &run.data[operand->datum];
        struct bus_datum *copies = &run.bus.data[operand->datum];
        struct use *use = &job->uses[record->use_count];
        *use = (struct use){job, NULL,
                            operand->writes ? datum->uses_submitted : datum->writes_submitted,
                            operand->writes};
        *(datum->first_blocked ? &datum->last->next : &datum->first_blocked) = use;
        datum->last = use;
        datum->uses_submitted++;
        datum->writes_submitted += operand->writes;
        job->obstacles++;
        record->signature.bytes += copies->bytes;
        record->uses[record->use_count++] =
            (struct incr_use){.data = copies,
                              .bytes = copies->bytes,
                              .order = operand->writes ? INCR_ORDER_WRITE : INCR_ORDER_READ,
                              .reads = !operand->overwrites,
                              .writes = operand->writes};
    }
    struct job *leader = job - task->follows;
    if (leader != job && !leader->ended) {
        job->next_follower = leader->followers;
        leader->followers = job;
        job->obstacles++;
    }
    record->signature.work = task->flops ? task->flops : fmax(record->signature.bytes, 1);
    record->print = 1 + task->codelet + 64 * (int)log2(record->signature.work);
    record->brief = record->sequence % INCR_SAMPLING && !task->excluded &&
                    incr_planner_is_brief(run.planner, record->print);
    incr_planner_submit(run.planner, record, run.now_us);
    EACH_OPERAND (operand, task)
        unblock(&run.data[operand->datum], -1);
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
    worker->awake = false;
    const struct incr_task *record = incr_planner_pop(run.planner, w, false, run.now_us).task;
    if (!record) {
        worker->alarm_us = incr_planner_alarm_us(run.planner, w);
        return true;
    }
    worker->awake = true;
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
    job->task->implementation = record->implementation;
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
    struct job *job = worker->jobs[0];
    job->ended = true;
    incr_task_stop(job->record, run.now_us);
    incr_planner_end(run.planner, job->record, run.now_us);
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
    for (job = job->followers; job; job = job->next_follower)
        clear_obstacle(job, w);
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
    incr_planner_results_leave(run.planner, replay->wont_use);
}

double replay_run(struct replay *replay)
{
    const struct incr_runtime runtime = {.lock = lock,
                                         .try_lock = try_lock,
                                         .unlock = unlock,
                                         .locate = locate,
                                         .has_arrived = has_arrived,
                                         .successors = successors,
                                         .prefetch = prefetch,
                                         .wake = replay->poll_us ? NULL : wake,
                                         .reject = reject};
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
