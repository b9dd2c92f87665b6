/* Submits steps: one task for each tile, which waits only for its neighbours' edges. */
#include "codelets/grid/balance.h"
#include "codelets/grid/device.h"
#include "codelets/grid/ledger.h"
#include "codelets/grid/residence.h"
#include "codelets/grid/stencil.h"
#include "codelets/kit/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Long bursts keep the workers fed while the submitting thread sleeps, but their memory is bounded.
 */
enum {
    MIN_BURST_STEPS = 2,
    BURST_TASKS = 2048
};

static struct incr_step_arg *copy_arg(const struct incr_grid *grid)
{
    struct incr_step_arg *arg = malloc(sizeof *arg + grid->arg_size);
    if (arg) {
        atomic_init(&arg->users, 1);
        memcpy(arg->bytes, grid->arg, grid->arg_size);
    }
    return arg;
}

static void drop_arg(struct incr_step_arg *arg)
{
    if (arg && --arg->users == 0)
        free(arg);
}

static void end_step(void *ended)
{
    const struct incr_step *step = ended;
    drop_arg(step->arg);
    incr_ledger_end_step(step->tile);
}

/* Returns NULL if memory ran out. */
static struct starpu_task *create_task(const struct incr_step *step)
{
    const struct incr_grid *grid = step->tile->grid;
    struct incr_step *copy = malloc(sizeof *copy);
    struct starpu_task *task =
        copy ? incr_task_create(grid->stencil, incr_halo_buffer(grid, step->tile->link_count))
             : NULL;
    if (!task) {
        free(copy);
        return NULL;
    }
    *copy = *step;
    task->cl_arg = task->callback_arg = copy;
    task->cl_arg_free = 1;
    task->callback_func = end_step;
    return task;
}

static void set_fields(struct starpu_task *task, const struct incr_tile *tile, int parity)
{
    for (int number = 0; number < tile->grid->fields.count; number++) {
        const struct incr_field *field = &tile->grid->fields.list[number];
        incr_task_set_buffer(task, field->buffer, tile->cells[number][parity],
                             field->halo_slot >= 0 ? STARPU_RW : STARPU_R);
        if (!incr_is_constant(field))
            incr_task_set_buffer(task, field->buffer + 1, tile->cells[number][!parity],
                                 incr_carries_previous(field) ? STARPU_RW : STARPU_W);
    }
}

static void set_links(struct starpu_task *task, const struct incr_tile *tile, int parity)
{
    const struct incr_grid *grid = tile->grid;
    for (int i = 0; i < tile->link_count; i++) {
        const struct incr_tile_link *link = &tile->links[i];
        const struct incr_tile *neighbour = grid->tiles[link->neighbour.tile];
        incr_task_set_buffer(task, incr_halo_buffer(grid, i),
                             neighbour
                                 ? incr_tile_link(neighbour, link->neighbour.back)->outbox[parity]
                                 : link->inbox[parity],
                             STARPU_R);
        incr_task_set_buffer(task, incr_edge_buffer(grid, i), link->outbox[!parity], STARPU_W);
        /* Edges for other ranks come first, and travel while the inner tiles compute. */
        if (!neighbour)
            task->priority = STARPU_MIN(STARPU_DEFAULT_PRIO + 1, STARPU_MAX_PRIO);
    }
}

static void exchange_edges(struct incr_tile *tile)
{
    const struct incr_grid *grid = tile->grid;
    const int parity = incr_parity(grid);
    for (struct incr_tile_link *link = tile->links; link < tile->links + tile->link_count; link++) {
        const struct incr_neighbour *neighbour = &link->neighbour;
        if (grid->tiles[neighbour->tile])
            continue;
        const int rank = incr_owner(grid, neighbour->tile);
        incr_team_post_send(&grid->team, link->outbox[parity], rank,
                            incr_edge_tag(grid, tile->number, link->direction, parity));
        incr_team_post_receive(&grid->team, incr_tile_inbox(tile, link, parity), rank,
                               incr_edge_tag(grid, neighbour->tile, neighbour->back, parity));
    }
}

/* Runs when the task becomes ready, which is after the step before has chosen the workers. */
static void restrict_workers(void *ready_task)
{
    struct starpu_task *task = ready_task;
    task->workerids = ((struct incr_step *)task->cl_arg)->tile->allowed_workers;
    task->workerids_len = INCR_WORKER_WORDS;
}

static int submit_task(const struct incr_step *step)
{
    const struct incr_grid *grid = step->tile->grid;
    struct starpu_task *task = step->arg ? create_task(step) : NULL;
    if (!task)
        return -ENOMEM;
    set_fields(task, step->tile, incr_parity(grid));
    set_links(task, step->tile, incr_parity(grid));
    task->prologue_callback_func = grid->residence.is_on ? restrict_workers : NULL;
    task->prologue_callback_arg = task;
    step->arg->users++;
    const int status = incr_submit_or_destroy(task);
    if (status != 0)
        step->arg->users--;
    return status;
}

/* A rank that has failed goes on exchanging edges, or the others would wait for ever. */
static void submit_tile(const struct incr_step *step)
{
    struct incr_grid *grid = step->tile->grid;
    exchange_edges(step->tile);
    if (!incr_ledger_expect(&grid->ledger))
        return;
    const int status = submit_task(step);
    if (status == 0)
        return;
    incr_ledger_withdraw(&grid->ledger);
    incr_ledger_fail(&grid->ledger, status);
    incr_kit_message("%s: cannot submit step %lld: %s", grid->stencil->name,
                     (long long)step->number,
                     status == -ENODEV ? "no worker can run it" : strerror(-status));
}

static void submit_step(struct incr_grid *grid, struct incr_step_arg *arg)
{
    struct incr_step step = {
        .arg = arg, .index = grid->steps, .number = (int64_t)incr_grid_step_count(grid)};
    struct incr_field *fields = grid->fields.list;
    for (int number = 0; number < grid->fields.count; number++)
        if (fields[number].flags & INCR_GRID_PREVIOUS && fields[number].past == INCR_PAST_NONE)
            step.fields_without_past |= UINT32_C(1) << number;
    for (size_t number = grid->first_tile; number < grid->end_tile; number++) {
        step.tile = grid->tiles[number];
        submit_tile(&step);
    }
    for (int number = 0; number < grid->fields.count; number++)
        if (!incr_is_constant(&fields[number]))
            fields[number].past = INCR_PAST_STEPPED;
    grid->steps++;
}

static void submit_steps(struct incr_grid *grid, size_t steps)
{
    const size_t tiles = incr_own_tiles(grid);
    size_t burst = STARPU_MAX(BURST_TASKS / (tiles + 1), (size_t)MIN_BURST_STEPS);
    burst = STARPU_MIN(burst, (size_t)INCR_MAX_BURST_STEPS);
    struct incr_step_arg *arg = copy_arg(grid);
    for (size_t step = 0; step < steps; step++) {
        if (step % burst == 0)
            incr_ledger_wait(&grid->ledger, burst * tiles);
        submit_step(grid, arg);
    }
    drop_arg(arg);
}

static size_t foresee_steps_left(const struct incr_grid *grid, size_t steps_asked)
{
    const size_t count = incr_grid_step_count(grid);
    const size_t left = grid->planned_steps > count
                            ? grid->planned_steps - count
                            : (size_t)incr_share_runs_to_come((double)grid->steps);
    return STARPU_MAX(left, steps_asked);
}

/* The ranks hear of a failure at each review, and at the end. */
int incr_grid_step(struct incr_grid *grid, size_t steps)
{
    const size_t last_step = grid->steps + foresee_steps_left(grid, steps);
    incr_residence_foresee(grid, last_step);
    int status = 0;
    while (status == 0 && steps > 0) {
        const size_t until_review = incr_balance_review(grid, last_step - grid->steps);
        const size_t portion = STARPU_MIN(steps, until_review);
        submit_steps(grid, portion);
        steps -= portion;
        status = incr_ledger_share_failure(grid);
    }
    return status;
}

size_t incr_grid_step_count(const struct incr_grid *grid)
{
    return (size_t)((int64_t)grid->steps + grid->step_offset);
}

int incr_grid_set_arg(struct incr_grid *grid, const void *arg)
{
    if (!arg || grid->arg_size == 0) {
        incr_kit_message("incr_grid_set_arg: %s",
                         arg ? "the grid was made with an `arg_size` of 0" : "`arg` is NULL");
        return -EINVAL;
    }
    memcpy(grid->arg, arg, grid->arg_size);
    return 0;
}
