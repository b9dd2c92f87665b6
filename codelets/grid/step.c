/* Submits steps: one task for each tile, which waits only for its neighbours' edges. */
#include "codelets/grid/stencil.h"
#include "codelets/grid/world.h"

#include <stdlib.h>

/* Steps are submitted in bursts, each when one burst is left to run. The policy weighs moving a
 * tile against the tasks that it can see, so bursts are long, but their memory is bounded. */
enum {
    MIN_BURST_STEPS = 2,
    MAX_BURST_STEPS = 32,
    BURST_TASKS = 2048
};

static struct starpu_task *create_task(int buffer_count)
{
    struct starpu_task *task = starpu_task_create();
    task->nbuffers = buffer_count;
    if (buffer_count > STARPU_NMAXBUFS) { /* StarPU frees these */
        task->dyn_handles = calloc((size_t)buffer_count, sizeof(starpu_data_handle_t));
        task->dyn_modes = calloc((size_t)buffer_count, sizeof *task->dyn_modes);
        if (!task->dyn_handles || !task->dyn_modes)
            STARPU_ABORT_MSG("out of memory for a task of %d buffers", buffer_count);
    }
    return task;
}

static void set_buffer(struct starpu_task *task, int buffer, starpu_data_handle_t handle,
                       enum starpu_data_access_mode mode)
{
    STARPU_TASK_SET_HANDLE(task, handle, buffer);
    STARPU_TASK_SET_MODE(task, mode, buffer);
}

/* The handle that will hold the link's halo, after an exchange if the neighbour is remote. */
static starpu_data_handle_t obtain_halo(const struct incr_tile *tile, struct incr_link *link)
{
    const struct incr_grid *grid = tile->grid;
    const int parity = incr_parity(grid), back = incr_opposite(link->direction);
    const struct incr_tile *neighbour = grid->tiles[link->neighbour];
    if (neighbour)
        return incr_tile_link(neighbour, back)->outbox[parity];

    const int rank = incr_owner(grid, link->neighbour);
    starpu_data_handle_t inbox = incr_tile_inbox(tile, link, parity);
    incr_world_post_send(link->outbox[parity], rank, incr_tag(grid, tile->number, link->direction));
    incr_world_post_receive(inbox, rank, incr_tag(grid, link->neighbour, back));
    return inbox;
}

static void submit(struct starpu_task *task)
{
    const int status = starpu_task_submit(task);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_task_submit");
}

static void submit_tile(struct incr_tile *tile, struct starpu_task *gate)
{
    const struct incr_grid *grid = tile->grid;
    const int parity = incr_parity(grid);
    struct starpu_task *task = create_task(incr_halo_buffer(tile->link_count));
    task->cl = grid->stencil;
    task->cl_arg = task->callback_arg = tile;
    task->callback_func = incr_ledger_end_step;
    set_buffer(task, INCR_BUFFER_IN, tile->cells[parity], STARPU_RW);
    set_buffer(task, INCR_BUFFER_OUT, tile->cells[!parity], STARPU_W);
    for (int i = 0; i < tile->link_count; i++) {
        struct incr_link *link = &tile->links[i];
        set_buffer(task, incr_halo_buffer(i), obtain_halo(tile, link), STARPU_R);
        set_buffer(task, incr_edge_buffer(i), link->outbox[!parity], STARPU_W);
        /* Edges for other ranks come first, and travel while the inner tiles compute. */
        if (!grid->tiles[link->neighbour])
            task->priority = STARPU_MIN(STARPU_DEFAULT_PRIO + 1, STARPU_MAX_PRIO);
    }
    incr_residence_bind(&grid->residence, task);
    if (gate)
        starpu_task_declare_deps_array(task, 1, &gate);
    submit(task);
}

/* An idle machine would place the first step before it had seen the second, as if no tile were
 * worth taking to a device. So the first waits for an empty task that is submitted last. That
 * would never happen if the user made submission block. */
static struct starpu_task *create_gate(void)
{
    const bool is_useful =
        starpu_opencl_worker_get_count() > 0 && !getenv("STARPU_LIMIT_MAX_SUBMITTED_TASKS");
    return is_useful ? starpu_task_create() : NULL;
}

static void submit_burst(struct incr_grid *grid, size_t steps)
{
    const size_t tasks = steps * (grid->end_tile - grid->first_tile);
    const bool was_idle = incr_ledger_expect(&grid->ledger, tasks) == 0;
    struct starpu_task *gate = was_idle && steps > 1 ? create_gate() : NULL;
    for (size_t step = 0; step < steps; step++, grid->steps++)
        for (size_t number = grid->first_tile; number < grid->end_tile; number++)
            submit_tile(grid->tiles[number], step == 0 ? gate : NULL);
    if (gate)
        submit(gate);
    grid->has_previous = true;
}

/* Without a plan, a program that keeps asking for steps is taken to be halfway. */
static size_t foresee_last_step(const struct incr_grid *grid, size_t steps_asked)
{
    const size_t last = grid->planned_steps > grid->steps ? grid->planned_steps : 2 * grid->steps;
    return STARPU_MAX(last, grid->steps + steps_asked);
}

void incr_grid_step(struct incr_grid *grid, size_t steps)
{
    const size_t last_step = foresee_last_step(grid, steps);
    incr_residence_foresee(grid, last_step);
    while (steps > 0) {
        const size_t until_review = incr_balance_review(grid, last_step - grid->steps);
        const size_t tiles = grid->end_tile - grid->first_tile;
        size_t burst = STARPU_MAX(BURST_TASKS / (tiles + 1), (size_t)MIN_BURST_STEPS);
        burst = STARPU_MIN(burst, (size_t)MAX_BURST_STEPS);
        incr_ledger_wait(&grid->ledger, burst * tiles);
        burst = STARPU_MIN(burst, until_review);
        burst = STARPU_MIN(burst, steps);
        submit_burst(grid, burst);
        steps -= burst;
    }
}

void incr_grid_wait(struct incr_grid *grid)
{
    const int parity = incr_parity(grid);
    incr_ledger_wait(&grid->ledger, 0);
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        starpu_data_prefetch_on_node(grid->tiles[number]->cells[parity], STARPU_MAIN_RAM, 1);
    for (size_t number = grid->first_tile; number < grid->end_tile; number++) {
        incr_tile_acquire(grid->tiles[number], parity, STARPU_R);
        starpu_data_release(grid->tiles[number]->cells[parity]);
    }
    incr_world_agree(0, NULL);
}
