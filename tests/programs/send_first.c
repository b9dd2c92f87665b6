/* Usage: mpirun -np 2 send-first first|urgent
 * Rank 0 has chains of tasks of its own, and one task whose result rank 1 waits for. That task is
 * submitted first, or last with a priority. Prints how many tasks ran before it. */
#include <starpu_mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHAINS = 4,
    DEPTH = 10,
    MESSAGE = CHAINS,
    COPY,
    VARIABLES,
    STEP_US = 1000
};

static int values[VARIABLES];
static starpu_data_handle_t handles[VARIABLES];
static atomic_int started, started_before_message;

static void step(void *buffers[], void *argument)
{
    (void)argument;
    const int turn = started++;
    if (starpu_task_get_current()->handles[0] == handles[MESSAGE])
        started_before_message = turn;
    usleep(STEP_US);
    ++*(int *)STARPU_VARIABLE_GET_PTR(buffers[0]);
}

static void copy(void *buffers[], void *argument)
{
    (void)argument;
    *(int *)STARPU_VARIABLE_GET_PTR(buffers[0]) = *(int *)STARPU_VARIABLE_GET_PTR(buffers[1]);
}

static struct starpu_codelet stepping = {
    .name = "step", .cpu_funcs = {step}, .nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_codelet copying = {
    .name = "copy", .cpu_funcs = {copy}, .nbuffers = 2, .modes = {STARPU_W, STARPU_R}};

static void submit_message(int priority)
{
    if (starpu_mpi_task_insert(MPI_COMM_WORLD, &stepping, STARPU_RW, handles[MESSAGE],
                               STARPU_PRIORITY, priority, 0) != 0 ||
        starpu_mpi_task_insert(MPI_COMM_WORLD, &copying, STARPU_W, handles[COPY], STARPU_R,
                               handles[MESSAGE], 0) != 0)
        abort();
}

int main(int argc, char **argv)
{
    if (argc != 2 || starpu_mpi_init_conf(&argc, &argv, 1, MPI_COMM_WORLD, NULL) != 0)
        return EXIT_FAILURE;
    const int rank = starpu_mpi_world_rank(), urgent = strcmp(argv[1], "urgent") == 0;
    for (int i = 0; i < VARIABLES; i++) {
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&values[i],
                                      sizeof(int));
        starpu_mpi_data_register(handles[i], i, i == COPY);
    }
    starpu_pause();
    if (!urgent)
        submit_message(0);
    for (int i = 0; i < CHAINS * DEPTH; i++)
        if (starpu_mpi_task_insert(MPI_COMM_WORLD, &stepping, STARPU_RW, handles[i % CHAINS], 0))
            abort();
    if (urgent)
        submit_message(100);
    starpu_resume();
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    for (int i = 0; i < VARIABLES; i++)
        starpu_data_unregister(handles[i]);
    starpu_mpi_shutdown();
    if (rank == 0)
        printf("%d\n", started_before_message);
    return (rank == 0 ? values[0] == DEPTH : values[COPY] == 1) ? EXIT_SUCCESS : EXIT_FAILURE;
}
