#include "scheduler/cores/rest.h"

#include "scheduler/cores/constants.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The time between two reviews; and how long cores stay aside after the
 * submissions have slowed, or stay awake after a task was pinned to them. */
static const double REVIEW_US = 2 * BRIEF_US, LINGER_US = 20 * BRIEF_US;
/* StarPU needs up to this long for a submission, so a thread that keeps this pace does little else.
 */
static const double SUBMISSION_US = 25;
/* The lead that the program may have on two cores. On sixteen that makes 27,000 tasks. */
static const double AHEAD_TASKS = 8;

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

bool incr_rest_init(struct incr_rest *rest, struct incr_cores *cores, int workers)
{
    const size_t bytes = (workers + 1) * sizeof *rest->tallies;
    rest->cores = cores;
    rest->workers = workers;
    rest->busy_cpu = rest->sharer = -1;
    rest->tallies = aligned_alloc(_Alignof(struct incr_tally), bytes);
    return rest->tallies && memset(rest->tallies, 0, bytes);
}

void incr_rest_destroy(struct incr_rest *rest)
{
    free(rest->tallies);
}

uint64_t incr_rest_note_submission(struct incr_rest *rest, int cpu)
{
    if (cpu >= 0) {
        STORE(rest->by_program, LOAD(rest->by_program) + 1);
        STORE(rest->program_cpu, cpu);
    }
    return atomic_fetch_add_explicit(&rest->submitted, 1, memory_order_relaxed);
}

void incr_rest_note_start(struct incr_rest *rest, int worker)
{
    STORE(rest->tallies[worker].started, LOAD(rest->tallies[worker].started) + 1);
}

void incr_rest_note_poll(struct incr_rest *rest, int worker, bool served, double now_us)
{
    struct incr_tally *tally = &rest->tallies[worker];
    if (tally->polled_us)
        STORE(tally->idle_us, LOAD(tally->idle_us) + now_us - tally->polled_us);
    tally->polled_us = served ? 0 : now_us;
}

/* What has happened since the last review. */
struct spell {
    bool paced;   /* the program has submitted all the time */
    bool stuck;   /* tasks wait, and none has started */
    int awake;    /* cores */
    double idle;  /* how many of those had no task, on average */
    double ahead; /* tasks that are submitted, and have not started */
    uint32_t backlog;
};

static struct spell close_spell(struct incr_rest *rest, double now_us)
{
    const struct incr_cores *cores = rest->cores;
    const double span_us = now_us - rest->last.at_us;
    const uint64_t by_program = LOAD(rest->by_program);
    struct spell spell = {.paced = (by_program - rest->last.by_program) * SUBMISSION_US >= span_us};
    rest->last.at_us = now_us;
    rest->last.by_program = by_program;
    if (spell.paced)
        rest->last.paced_us = now_us;
    else if (LOAD(cores->wanted) == cores->count)
        return spell; /* a run that the program does not pace is spared the rest */

    uint64_t started = 0;
    double idle_us = 0;
    for (int w = 0; w < rest->workers; w++) {
        started += LOAD(rest->tallies[w].started);
        idle_us += LOAD(rest->tallies[w].idle_us);
        spell.awake += cores->index[w] >= 0 && !LOAD(cores->absent[cores->index[w]]);
    }
    const int64_t ahead = LOAD(rest->submitted) - started;
    rest->last.uncounted = -ahead > rest->last.uncounted ? -ahead : rest->last.uncounted;
    spell.ahead = ahead + rest->last.uncounted;
    spell.backlog = incr_cores_backlog(cores);
    spell.stuck = spell.backlog && started == rest->last.started;
    spell.idle = (idle_us - rest->last.idle_us) / span_us;
    rest->last.started = started;
    rest->last.idle_us = idle_us;
    return spell;
}

/* The cores keep up if they would need no longer for what is submitted than it takes to wake one.
 */
static int cores_wanted(const struct incr_rest *rest, const struct spell *spell, double now_us)
{
    const struct incr_cores *cores = rest->cores;
    const int wanted = LOAD(cores->wanted);
    if (spell->stuck || now_us - rest->last.paced_us > LINGER_US)
        return cores->count;
    const double needed = (spell->ahead + 1) * LOAD(cores->task_us) / BRIEF_US;
    if (needed > spell->awake)
        return fmin(cores->count, wanted + ceil(fmin(spell->backlog, needed - spell->awake)));
    return wanted - (spell->paced && spell->awake > 1 && spell->idle > 1);
}

/* A program that outruns the cores only fills memory, so the worker on its core is better at work.
 * But the more cores there are, the less it adds, and the more of them wait whenever it loses its
 * core in the middle of a task. */
static bool is_far_ahead(const struct incr_rest *rest, const struct spell *spell)
{
    const double others = rest->cores->count - 1;
    return spell->backlog && spell->ahead > AHEAD_TASKS * others * others * others;
}

bool incr_rest_review(struct incr_rest *rest, double now_us)
{
    double due_us = LOAD(rest->review_us);
    if (now_us < due_us || !atomic_compare_exchange_strong(&rest->review_us, &due_us, INFINITY))
        return false;
    const struct spell spell = close_spell(rest, now_us);
    const int before = LOAD(rest->cores->wanted), busy_before = LOAD(rest->busy_cpu);
    const int wanted = cores_wanted(rest, &spell, now_us);
    const int busy_cpu =
        spell.paced && !spell.stuck && !is_far_ahead(rest, &spell) ? LOAD(rest->program_cpu) : -1;
    if (wanted != before && wanted > 0)
        STORE(rest->cores->wanted, wanted);
    STORE(rest->busy_cpu, busy_cpu);
    if (busy_cpu != busy_before)
        STORE(rest->sharer, -1);
    atomic_store(&rest->review_us, now_us + REVIEW_US);
    return wanted > before || (busy_before >= 0 && busy_cpu != busy_before);
}

/* Unbound workers may all come to the program's core, so only one stands aside for that. If it is
 * the only one that is wanted, the next takes its place. */
bool incr_rest_applies(struct incr_rest *rest, int worker, int cpu, double now_us)
{
    const int index = rest->cores->index[worker];
    int sharer = LOAD(rest->sharer);
    if (sharer < 0 && cpu >= 0 && cpu == LOAD(rest->busy_cpu) && rest->cores->count > 1 &&
        atomic_compare_exchange_strong(&rest->sharer, &sharer, index))
        sharer = index;
    const int wanted = LOAD(rest->cores->wanted);
    const double called_us = LOAD(rest->tallies[worker].called_us);
    return (index == sharer || index >= wanted + (wanted == 1 && sharer == 0)) &&
           (!called_us || now_us - called_us > LINGER_US);
}
