/* Draws a program as a row of episodes, each of which leaves it legal. */
#include "tests/programs/random/program.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

enum {
    /* Is only ever a scratch operand. */
    SCRATCH_ARRAY = 0,
    /* The arrays up to this one take reductions. A device cannot evict a reduction's buffer, so
     * there must be few. */
    LAST_REDUCIBLE = 3,
    /* No episode has more steps. */
    EPISODE_STEPS = MAX_ARRAYS + 16,
};

enum layout {
    PLAIN,
    PARTITIONED,
    PLANNED,   /* the whole and the parts may be used */
    SUBMITTED, /* partitioned by a plan, on the program's own word */
};

struct draft {
    struct program *program;
    uint64_t random;
    enum layout layouts[MAX_ARRAYS];
    /* The task whose end shows that no callback will submit work on the array any more. */
    int last_relay[MAX_ARRAYS];
    bool advised[MAX_ARRAYS]; /* a prefetch or a wont_use may not have been carried out yet */
    int last_task;
    bool crowded; /* the arrays do not fit on a small device together */
};

/* A number below `count`. */
static int draw(struct draft *draft, int count)
{
    draft->random = draft->random * 6364136223846793005U + 1442695040888963407U;
    return (int)((draft->random >> 33) % count);
}

static bool one_in(struct draft *draft, int count)
{
    return draw(draft, count) == 0;
}

#define DRAW_FROM(draft, ...)                                                                      \
    (const int[]){__VA_ARGS__}[draw(draft, sizeof(int[]){__VA_ARGS__} / sizeof(int))]

static int draw_array(struct draft *draft)
{
    return 1 + draw(draft, draft->program->array_count - 1);
}

static int index_of(const struct draft *draft, const struct step *step)
{
    return (int)(step - draft->program->steps);
}

static struct step *add(struct draft *draft, enum action action)
{
    assert(draft->program->step_count < MAX_STEPS);
    struct step *step = &draft->program->steps[draft->program->step_count++];
    *step = (struct step){.action = action, .after = NO_STEP};
    return step;
}

static struct step *add_on(struct draft *draft, enum action action, struct operand operand)
{
    struct step *step = add(draft, action);
    step->operands[step->count++] = operand;
    return step;
}

static struct operand whole(int array, enum effect effect)
{
    return (struct operand){array, WHOLE, effect};
}

/* The array or a part of it, as its layout allows. */
static struct operand piece_of(struct draft *draft, int array, enum effect effect)
{
    const enum layout layout = draft->layouts[array];
    if (layout == PLAIN || (layout == PLANNED && one_in(draft, 3)))
        return whole(array, effect);
    return (struct operand){array, draw(draft, (int)draft->program->arrays[array].parts), effect};
}

static struct operand draw_operand(struct draft *draft)
{
    const enum effect effect =
        DRAW_FROM(draft, READ, READ, READ, UPDATE, UPDATE, OVERWRITE, COMMUTE, REDUCE, SCRATCH);
    if (effect == SCRATCH)
        return whole(SCRATCH_ARRAY, SCRATCH);
    if (effect != REDUCE)
        return piece_of(draft, draw_array(draft), effect);
    const int array = 1 + draw(draft, LAST_REDUCIBLE);
    return piece_of(draft, array, draft->layouts[array] == PLAIN ? REDUCE : COMMUTE);
}

static struct step *add_task(struct draft *draft, struct operand operand)
{
    struct step *step = add_on(draft, TASK, operand);
    step->place = DRAW_FROM(draft, ANYWHERE, ANYWHERE, ANYWHERE, ANYWHERE, HOST, DEVICE);
    step->codelet = draw(draft, CODELETS);
    step->priority = one_in(draft, 3) ? draw(draft, 11) - 5 : 0;
    step->pinned = one_in(draft, 20);
    step->noted = one_in(draft, 2);
    if (one_in(draft, 12)) {
        step->ending = DRAW_FROM(draft, BY_ITSELF, BY_TASK, BY_THREAD, BY_THREAD);
        step->kernel_defers = one_in(draft, 2);
    }
    draft->last_task = index_of(draft, step);
    return step;
}

static struct step *add_device_task(struct draft *draft, struct operand operand)
{
    struct step *step = add_task(draft, operand);
    step->place = DEVICE;
    return step;
}

/* Tasks with many large operands could fill a small memory between them, and wait for each other.
 */
static void add_operands(struct draft *draft, struct step *step)
{
    const bool wide = !draft->crowded && one_in(draft, 10);
    for (int more = wide ? 3 * MAX_OPERANDS : draw(draft, 3); more > 0; more--) {
        const struct operand operand = draw_operand(draft);
        bool fresh = true;
        for (unsigned k = 0; k < step->count; k++)
            fresh = fresh && step->operands[k].array != operand.array;
        if (fresh && step->count < MAX_OPERANDS)
            step->operands[step->count++] = operand;
    }
}

static void some_tasks(struct draft *draft)
{
    for (int left = 1 + draw(draft, 8); left > 0; left--) {
        const int earlier = draft->last_task;
        struct step *step = add_task(draft, draw_operand(draft));
        add_operands(draft, step);
        if (earlier != NO_STEP && one_in(draft, 5))
            step->link = DRAW_FROM(draft, BY_TAG, BY_DECLARATION), step->after = earlier;
    }
}

/* Many tasks that are ready at once. */
static void burst(struct draft *draft)
{
    const struct operand operand = draw_operand(draft);
    const int codelet = draw(draft, CODELETS);
    for (int left = 4 + draw(draft, 20); left > 0; left--)
        add_task(draft, operand)->codelet = codelet;
}

/* Goes over every array, which makes a small device evict. */
static void sweep(struct draft *draft)
{
    const enum effect effect = DRAW_FROM(draft, READ, UPDATE, UPDATE);
    const enum place place = DRAW_FROM(draft, ANYWHERE, DEVICE, DEVICE);
    for (int array = 1; array < draft->program->array_count; array++)
        add_task(draft, piece_of(draft, array, effect))->place = place;
}

/* Each task waits for the one before, reads one array and overwrites another. In a small main
 * memory, the one has to come from the disk and the other needs room. */
static void stream(struct draft *draft)
{
    const int lane = draw_array(draft);
    for (int array = 1; array + 1 < draft->program->array_count; array += 2) {
        if (array == lane || array + 1 == lane)
            continue;
        struct step *step = add_task(draft, piece_of(draft, lane, UPDATE));
        step->operands[step->count++] = piece_of(draft, array, READ);
        step->operands[step->count++] = piece_of(draft, array + 1, OVERWRITE);
    }
}

static void oversize_tasks(struct draft *draft)
{
    const struct machine *machine = &draft->program->machine;
    if (machine->cores == 0 || machine->devices == 0 || !machine->small_devices)
        return;
    for (int left = 1 + draw(draft, 4); left > 0; left--) {
        struct step *step = add_task(draft, draw_operand(draft));
        step->oversize = true;
        step->place = ANYWHERE;
        step->pinned = false;
    }
}

/* Tasks that only their links keep in order, between two that have sequential consistency. */
static void relay(struct draft *draft)
{
    const int array = draw_array(draft);
    if (draft->layouts[array] != PLAIN)
        return;
    add_task(draft, whole(array, UPDATE));
    for (int left = 1 + draw(draft, 4); left >= 0; left--) {
        const int earlier = draft->last_task;
        struct step *step = add_task(draft, whole(array, UPDATE));
        step->after = earlier;
        step->explicit_only = left > 0;
        if (left > 0 && one_in(draft, 2))
            step->link = BY_CALLBACK;
        else if (draft->program->steps[earlier].link == BY_CALLBACK) /* it may not exist yet */
            step->link = BY_TAG;
        else
            step->link = DRAW_FROM(draft, BY_TAG, BY_DECLARATION);
    }
    draft->last_relay[array] = draft->last_task;
}

/* A handle's layout and validity change only once callbacks are done with it, since StarPU reads
 * them there without a lock. starpu_data_wont_use has such a callback of its own. */
static void await_callbacks(struct draft *draft, int array)
{
    if (draft->advised[array]) {
        add(draft, WAIT_FOR_ALL);
        memset(draft->advised, 0, sizeof draft->advised);
    } else if (draft->last_relay[array] != NO_STEP) {
        add(draft, WAIT_FOR_TAG)->after = draft->last_relay[array];
    }
    draft->last_relay[array] = NO_STEP;
}

static void acquire(struct draft *draft)
{
    const enum place place = DRAW_FROM(draft, HOST, HOST, HOST, DEVICE, DISK);
    const enum effect effect =
        place == HOST ? DRAW_FROM(draft, READ, UPDATE, OVERWRITE) : DRAW_FROM(draft, READ, UPDATE);
    const enum action action = DRAW_FROM(draft, ACQUIRE, ACQUIRE_CB);
    add_on(draft, action, piece_of(draft, draw_array(draft), effect))->place = place;
}

/* On a plan, the callback of starpu_data_wont_use would switch between the whole and the parts
 * behind the program's back. */
static void advise(struct draft *draft)
{
    const struct operand operand = piece_of(draft, draw_array(draft), READ);
    if (one_in(draft, 3))
        add_on(draft, PREFETCH, operand)->place = DRAW_FROM(draft, HOST, DEVICE, DISK);
    else if (draft->layouts[operand.array] < PLANNED)
        add_on(draft, WONT_USE, operand);
    draft->advised[operand.array] = true;
}

static void discard(struct draft *draft)
{
    const int array = draw_array(draft);
    if (draft->layouts[array] != PLAIN)
        return;
    await_callbacks(draft, array);
    add_task(draft, whole(array, UPDATE));
    add_on(draft, DRAW_FROM(draft, INVALIDATE, INVALIDATE_SUBMIT, REREGISTER), whole(array, READ));
    add_task(draft, whole(array, OVERWRITE));
}

static void make_plain(struct draft *draft, int array)
{
    const enum layout layout = draft->layouts[array];
    await_callbacks(draft, array);
    if (layout == SUBMITTED)
        add_on(draft, UNPARTITION_SUBMIT, whole(array, READ));
    if (layout != PLAIN)
        add_on(draft, layout == PARTITIONED ? UNPARTITION : CLEAN_PLAN, whole(array, READ));
    draft->layouts[array] = PLAIN;
}

/* A full device may give a partitioned array's buffer to other data while the parts still point
 * into it. StarPU does so under any policy, unless the buffer was the array's only valid copy. */
static bool may_partition(const struct draft *draft)
{
    const struct machine *machine = &draft->program->machine;
    return !draft->crowded || machine->devices == 0 || (machine->devices == 1 && !machine->tidy);
}

static void change_layout(struct draft *draft)
{
    const int array = draw_array(draft);
    if (draft->layouts[array] != PLAIN) {
        make_plain(draft, array);
        return;
    }
    const enum layout layout = DRAW_FROM(draft, PARTITIONED, PARTITIONED, PLANNED, SUBMITTED);
    if (draft->program->arrays[array].home != HOST ||
        (layout == PARTITIONED && !may_partition(draft)))
        return;
    await_callbacks(draft, array);
    add_task(draft, whole(array, UPDATE))->place =
        draft->crowded ? DEVICE : DRAW_FROM(draft, ANYWHERE, DEVICE);
    /* A reduction's tasks are submitted late, and would undo a plan's partitioning. */
    if (array <= LAST_REDUCIBLE || one_in(draft, 2))
        add(draft, WAIT_FOR_ALL);
    add_on(draft, layout == PARTITIONED ? PARTITION : PLAN, whole(array, READ));
    if (layout == SUBMITTED)
        add_on(draft, PARTITION_SUBMIT, whole(array, READ));
    draft->layouts[array] = layout;
}

static void wait_for_something(struct draft *draft)
{
    if (one_in(draft, 3))
        add_task(draft, draw_operand(draft))->blocking = true;
    else if (draft->last_task != NO_STEP && one_in(draft, 2))
        add(draft, WAIT_FOR_TAG)->after = draft->last_task;
    else
        add(draft, WAIT_FOR_ALL);
}

static void submit_in_pause(struct draft *draft)
{
    add(draft, PAUSE);
    some_tasks(draft);
    add(draft, RESUME);
}

/* Data that was last written, by a task that has ended, is dropped without any worker's help. */
static void discard_in_pause(struct draft *draft)
{
    const int array = draw_array(draft);
    if (draft->layouts[array] != PLAIN || draft->crowded || draft->program->machine.tidy)
        return;
    await_callbacks(draft, array);
    add_device_task(draft, whole(array, UPDATE));
    add(draft, WAIT_FOR_ALL);
    add(draft, PAUSE);
    add_on(draft, INVALIDATE, whole(array, READ));
    add(draft, RESUME);
    add_task(draft, whole(array, OVERWRITE));
}

/* The cores have nothing else to do then, so none can be waiting for data from the device. */
static void wait_beside_kernel(struct draft *draft)
{
    const struct operand operand = piece_of(draft, draw_array(draft), UPDATE);
    if (draft->layouts[operand.array] != PLAIN)
        return;
    add(draft, WAIT_FOR_ALL);
    add_device_task(draft, operand);
    add(draft, WAIT_BESIDE_KERNEL)->after = draft->last_task;
}

static const struct {
    void (*add)(struct draft *draft);
    int weight;
} episodes[] = {
    {some_tasks, 12},
    {burst, 1},
    {sweep, 1},
    {stream, 1},
    {oversize_tasks, 1},
    {relay, 2},
    {acquire, 4},
    {advise, 4},
    {discard, 2},
    {change_layout, 5},
    {submit_in_pause, 1},
    {wait_for_something, 2},
    {discard_in_pause, 1},
    {wait_beside_kernel, 1},
};

enum {
    EPISODES = sizeof episodes / sizeof *episodes
};

/* Each program leaves out some kinds of episode, since one kind can hide the faults of another. */
static void draw_steps(struct draft *draft)
{
    int weights[EPISODES], total = 0;
    for (int i = 0; i < EPISODES; i++)
        total += weights[i] = episodes[i].weight * (i == 0 ? 1 : DRAW_FROM(draft, 0, 1, 3));
    const int room = MAX_STEPS - EPISODE_STEPS - 3 * MAX_ARRAYS;
    const int length = one_in(draft, 8) ? 1 + draw(draft, 20) : room - draw(draft, room / 2);
    while (draft->program->step_count < length) {
        int i = 0;
        for (int ticket = draw(draft, total); ticket >= weights[i]; i++)
            ticket -= weights[i];
        episodes[i].add(draft);
    }
    for (int array = 0; array < draft->program->array_count; array++)
        make_plain(draft, array);
}

static void draw_arrays(struct draft *draft)
{
    struct program *program = draft->program;
    program->array_count = draft->crowded ? MAX_ARRAYS : LAST_REDUCIBLE + 1 + draw(draft, 16);
    for (int k = 0; k < program->array_count; k++) {
        struct array *array = &program->arrays[k];
        array->parts = DRAW_FROM(draft, 2, MAX_PARTS);
        array->length =
            draft->crowded && !one_in(draft, 8) ? MAX_LENGTH : MAX_PARTS << 2 * draw(draft, 5);
        /* The program's own memory does not count against a limit. */
        const bool own = program->machine.small_host ? one_in(draft, 12) : !one_in(draft, 3);
        array->home = own ? HOST : DRAW_FROM(draft, ANYWHERE, DISK);
        draft->last_relay[k] = NO_STEP;
    }
    program->arrays[SCRATCH_ARRAY].home = ANYWHERE;
}

static void draw_machine(struct draft *draft)
{
    struct machine *machine = &draft->program->machine;
    machine->devices = DRAW_FROM(draft, 0, 1, 1, 1, 2);
    machine->cores = machine->devices && one_in(draft, 10) ? 0 : DRAW_FROM(draft, 1, 1, 2, 3);
    machine->pipeline = DRAW_FROM(draft, 0, 2, 2, 2, 4);
    machine->tidy = one_in(draft, 3);
    machine->disk = one_in(draft, draft->crowded ? 2 : 4);
    machine->small_devices = draft->crowded || one_in(draft, 2);
    machine->small_host = machine->disk && draft->crowded && one_in(draft, 2);
}

void generate(struct program *program, unsigned seed)
{
    memset(program, 0, sizeof *program);
    program->seed = seed;
    struct draft draft = {.program = program, .random = blend(seed, 1), .last_task = NO_STEP};
    draft.crowded = one_in(&draft, 3);
    draw_machine(&draft);
    draw_arrays(&draft);
    for (int i = 0; i < CODELETS; i++) {
        struct codelet *codelet = &program->codelets[i];
        codelet->asynchronous = one_in(&draft, 2);
        codelet->sizing = DRAW_FROM(&draft, NO_MODEL, NO_MODEL, BY_SIZE_BASE, BY_FOOTPRINT);
        codelet->core_us = DRAW_FROM(&draft, 0, 0, 50, 400);
        codelet->device_us = DRAW_FROM(&draft, 0, 0, 0, 200);
    }
    program->ends_abruptly = one_in(&draft, 3);
    draw_steps(&draft);
}
