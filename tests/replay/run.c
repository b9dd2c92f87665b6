/* The replay's event loop. */
#include "tests/replay/bus.h"
#include "tests/replay/replay.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BATCH = 16,
    PIPELINE = 2
};

struct datum {
    struct bus_datum copies; /* first, so that the planner's pointer serves for both */
    uint32_t tag;
    int writes_submitted, writes_ended, uses_submitted, uses_ended;
};

struct job {
    struct replay_task *task;
    struct incr_task *record;
    int wait_for[REPLAY_OPERANDS]; /* ended uses for a write, ended writes for a read */
    bool ready;
};

struct worker {
    struct job *jobs[BATCH + PIPELINE]; /* in the order they will run */
    int count;
    bool running, awake;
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
    int submitted, ended, first_waiting;
    double now_us;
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

static double clock_us(void)
{
    return run.now_us;
}

static uint32_t locate(void *data)
{
    const struct bus_datum *copies = data;
    return copies->valid | copies->coming;
}

static void fetch(void *user, int worker, double urgency_us)
{
    (void)urgency_us;
    EACH_OPERAND (operand, ((struct job *)user)->task)
        bus_fetch(&run.bus, &run.data[operand->datum].copies, device_of(worker)->node);
}

static void wake_sleepers(void)
{
    int sleepers[REPLAY_WORKERS];
    for (int i = incr_planner_sleepers(run.planner, sleepers); i-- > 0;)
        run.workers[sleepers[i]].awake = true;
}

static struct incr_eligibility eligibility_of(const struct replay_task *task)
{
    struct incr_eligibility eligibility = {0};
    uint32_t refused = 0;
    for (int w = 0; w < run.machine->worker_count; w++) {
        const int d = run.machine->workers[w].device;
        const bool excluded = task->excluded >> w & 1;
        *(excluded ? &refused : &eligibility.devices) |= INCR_BIT(d);
        if (!excluded)
            eligibility.implementations[d] =
                task->implementations ? (1 << task->implementations) - 1 : 1;
    }
    eligibility.partial = refused & eligibility.devices;
    eligibility.workers[0] = eligibility.partial ? ~task->excluded : 0;
    return eligibility;
}

static void submit(struct job *job)
{
    const struct replay_task *task = job->task;
    struct incr_request request = {
        .user = job,
        .signature = {.codelet_key = task->codelet + 1,
                      .implementations = task->implementations ? task->implementations : 1,
                      .unit = task->flops ? INCR_UNIT_FLOPS : INCR_UNIT_BYTES}};
    double bytes = 0;
    EACH_OPERAND (operand, task) {
        struct datum *datum = &run.data[operand->datum];
        bytes += datum->copies.bytes;
        job->wait_for[request.access_count] =
            operand->writes ? datum->uses_submitted : datum->writes_submitted;
        datum->uses_submitted++;
        datum->writes_submitted += operand->writes;
        request.accesses[request.access_count++] =
            (struct incr_access){datum, datum->tag, 0, datum->copies.bytes, true, operand->writes};
    }
    request.signature.work = task->flops ? task->flops : fmax(bytes, 1);
    const struct incr_eligibility eligibility = eligibility_of(task);
    job->record = incr_planner_submit(run.planner, &request, &eligibility);
    require(job->record, "a submission succeeds");
    for (int i = 0; i < request.access_count; i++)
        run.data[task->operands[i].datum].tag = request.accesses[i].tag;
}

static bool may_submit(void)
{
    const int unfinished = run.submitted - run.ended;
    return run.submitted < run.replay->task_count &&
           (!run.replay->window || unfinished < run.replay->window) &&
           (!unfinished || !run.replay->tasks[run.submitted].after_barrier);
}

static bool is_unblocked(const struct job *job)
{
    bool unblocked = true;
    EACH_OPERAND (operand, job->task) {
        const struct datum *datum = &run.data[operand->datum];
        unblocked &= (operand->writes ? datum->uses_ended : datum->writes_ended) >=
                     job->wait_for[operand - job->task->operands];
    }
    return unblocked;
}

static void release_tasks(void)
{
    for (; may_submit(); run.submitted++)
        submit(&run.jobs[run.submitted]);
    while (run.first_waiting < run.submitted && run.jobs[run.first_waiting].ready)
        run.first_waiting++;
    for (struct job *job = &run.jobs[run.first_waiting]; job < run.jobs + run.submitted; job++) {
        if (job->task->after_gate && run.ended < job - run.jobs)
            break;
        if (job->ready || !is_unblocked(job))
            continue;
        job->ready = true;
        const struct incr_eligibility eligibility = eligibility_of(job->task);
        require(incr_planner_ready(run.planner, job->record, job->task->priority, &eligibility,
                                   run.now_us + run.replay->push_us),
                "a task that some worker can run is queued");
        wake_sleepers();
    }
}

static bool has_data(const struct job *job, int worker)
{
    bool arrived = true;
    EACH_OPERAND (operand, job->task)
        arrived &= run.data[operand->datum].copies.valid >> device_of(worker)->node & 1;
    return arrived;
}

/* Returns whether the worker asked. Like StarPU's, it cannot while it is fetching. */
static bool poll(int w)
{
    struct worker *worker = &run.workers[w];
    const bool has_room = worker->count < (device_of(w)->accelerator ? PIPELINE : 1);
    const bool stalled = run.replay->stalled >> w & 1 &&
                         run.now_us >= run.replay->stalled_from_us &&
                         run.now_us < run.replay->stalled_to_us;
    if (!worker->awake || !has_room || stalled ||
        (worker->count && !has_data(worker->jobs[worker->count - 1], w)))
        return false;
    struct incr_assignment taken[BATCH];
    int count = 0;
    if (incr_planner_has_news(run.planner, w, clock_us)) {
        count = incr_planner_take(run.planner, w, run.now_us, taken, BATCH);
        wake_sleepers();
    }
    worker->awake = count > 0;
    for (int i = 0; i < count; i++) {
        struct job *job = taken[i].user;
        require(job->ready && job->record == taken[i].task, "only a ready task is handed out");
        require(!job->task->runs++, "a task runs once");
        require(!(job->task->excluded >> w & 1), "a task runs on an eligible worker");
        job->task->worker = w;
        job->task->implementation = taken[i].implementation;
        worker->jobs[worker->count++] = job;
        fetch(job, w, 0);
    }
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
    EACH_OPERAND (operand, job->task) {
        struct datum *datum = &run.data[operand->datum];
        datum->uses_ended++;
        datum->writes_ended += operand->writes;
        if (operand->writes)
            bus_write(&run.bus, &datum->copies, device_of(w)->node);
        if (datum->uses_ended == datum->uses_submitted && run.submitted == run.replay->task_count)
            bus_fetch(&run.bus, &datum->copies, 0); /* starpu_data_wont_use() */
    }
    incr_task_stop(job->record, run.now_us);
    incr_planner_finish(run.planner, job->record);
    for (int i = 1; i < worker->count; i++)
        worker->jobs[i - 1] = worker->jobs[i];
    worker->count--;
    worker->running = false;
    worker->awake = true;
    run.ended++;
    release_tasks();
}

static void advance_to(double time_us)
{
    bus_advance(&run.bus, time_us - run.now_us);
    run.now_us = time_us;
}

static void step(void)
{
    for (bool asked = true; asked;) {
        asked = false;
        for (int w = 0; w < run.machine->worker_count; w++) {
            start_if_possible(w);
            asked |= poll(w);
        }
    }
    double next_us = run.now_us + fmin(bus_next_us(&run.bus),
                                       run.replay->poll_us ? run.replay->poll_us : INFINITY);
    for (int w = 0; w < run.machine->worker_count; w++) {
        run.workers[w].awake |= run.replay->poll_us > 0;
        if (run.workers[w].running)
            next_us = fmin(next_us, run.workers[w].jobs[0]->task->end_us);
    }
    require(next_us < 1e10, "while tasks remain, something happens");
    advance_to(next_us);
    for (int w = 0; w < run.machine->worker_count; w++)
        end_if_due(w);
}

double replay_run(struct replay *replay)
{
    const struct incr_runtime runtime = {locate, fetch, replay->poll_us > 0};
    struct incr_machine *machine = &replay->knowledge->machine;
    const double advertised = replay->advertised_bytes_per_us ? replay->advertised_bytes_per_us
                                                              : replay->bus_bytes_per_us;
    for (int from = 0; from < machine->node_count; from++)
        for (int to = 0; to < machine->node_count; to++)
            machine->links[from][to] =
                from == to ? (struct incr_link){0} : (struct incr_link){10, 1 / advertised};

    run = (__typeof__(run)){.replay = replay,
                            .machine = machine,
                            .planner = incr_planner_create(replay->knowledge, &runtime),
                            .bus.bytes_per_us = replay->bus_bytes_per_us,
                            .data = calloc(replay->datum_count, sizeof *run.data),
                            .jobs = calloc(replay->task_count, sizeof *run.jobs)};
    for (int w = 0; w < machine->worker_count; w++)
        incr_planner_set_member(run.planner, w, true, 0);
    for (int i = 0; i < replay->datum_count; i++)
        run.data[i].copies = (struct bus_datum){.bytes = replay->datum_bytes[i], .valid = 1};
    for (int i = 0; i < replay->task_count; i++)
        run.jobs[i].task = &replay->tasks[i];

    release_tasks();
    while (run.ended < replay->task_count)
        step();
    for (int i = 0; i < replay->datum_count; i++) {
        bus_fetch(&run.bus, &run.data[i].copies, 0);
        while (!(run.data[i].copies.valid & 1))
            advance_to(run.now_us + bus_next_us(&run.bus));
    }

    replay->moved_bytes = run.bus.moved_bytes;
    incr_planner_destroy(run.planner);
    free(run.bus.copies);
    free(run.data);
    free(run.jobs);
    return run.now_us;
}
