/* Self-sizing loops on one CPU worker and one OpenCL device. sizer.c tests their decisions. */
#include <starpu_incremental.h>

#include "tests/programs/moved.h"
#include "tests/unit/with_starpu.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    PRIME = 10007,
    BINS = 3,
    MESSAGE_BYTES = 512
};

/* One kernel serves most tests, since each costs a second to compile. */
static const char SOURCE[] =
    "__kernel void use(__global const int *in, __global int *counter, __global long *out,"
    "                  __global const int *table, __global long *sums, __global float *lows,"
    "                  __global int *high, int scale, ulong first) {"
    "    const size_t i = get_global_id(0), bin = (first + i) % 3;"
    "    counter[i]++;"
    "    out[i] = scale * in[i] + table[bin] + first + i;"
    "    incr_sum_long(sums, bin, in[i]);"
    "    incr_min_float(lows, bin, in[i]);"
    "    incr_max_int(high, 0, -in[i]);"
    "}";

static struct data {
    int32_t in[PRIME + 1], counter[PRIME + 1];
    int64_t out[PRIME + 1];
    int32_t table[BINS];
    int64_t sums[BINS];
    float lows[BINS];
    int32_t high, scale;
} data;

static void all_on_cpu(const struct incr_piece *piece)
{
    const int32_t *in = piece->arrays[0], *table = piece->arrays[3];
    int32_t *counter = piece->arrays[1], *high = piece->arrays[6];
    int64_t *out = piece->arrays[2], *sums = piece->arrays[4];
    float *lows = piece->arrays[5];
    for (size_t i = 0; i < piece->count; i++) {
        const size_t bin = (piece->first + i) % BINS;
        counter[i]++;
        out[i] = *(const int32_t *)piece->arg * in[i] + table[bin] + (int64_t)(piece->first + i);
        sums[bin] += in[i];
        lows[bin] = (float)in[i] < lows[bin] ? (float)in[i] : lows[bin];
        *high = -in[i] > *high ? -in[i] : *high;
    }
}

static void fill_input(int32_t base)
{
    for (int32_t i = 0; i < PRIME; i++)
        data.in[i] = base + i * 7919 % PRIME;
}

static void reset_reductions(void)
{
    for (size_t bin = 0; bin < BINS; bin++) {
        data.sums[bin] = 100;
        data.lows[bin] = 1e9F;
    }
    data.high = -1000000;
}

static struct incr_loop_spec all_spec(size_t items, unsigned keep)
{
    data = (struct data){.table = {5, 6, 7}, .scale = 3};
    fill_input(1);
    reset_reductions();
    return (struct incr_loop_spec){
        .name = "all",
        .items = items,
        .arrays = {{data.in, sizeof *data.in, INCR_READ | keep},
                   {data.counter, sizeof *data.counter, INCR_READ | INCR_WRITE | INCR_KEEP},
                   {data.out, sizeof *data.out, INCR_WRITE},
                   {data.table, sizeof data.table, INCR_SHARED | keep},
                   {data.sums, sizeof data.sums, INCR_SUM | INCR_INT64},
                   {data.lows, sizeof data.lows, INCR_MIN | INCR_FLOAT},
                   {&data.high, sizeof data.high, INCR_MAX | INCR_INT32}},
        .arg = &data.scale,
        .arg_size = sizeof data.scale,
        .cpu = all_on_cpu,
        .source = SOURCE};
}

/* Runs the CPU function over the whole range on a copy, and compares every byte. */
static void assert_results(size_t items, int32_t runs)
{
    static struct data expected;
    const struct data found = data;
    reset_reductions();
    memset(data.out, 0, sizeof data.out);
    for (size_t i = 0; i <= PRIME; i++)
        data.counter[i] = i < items ? runs - 1 : 0;
    all_on_cpu(&(struct incr_piece){
        .count = items,
        .arg = &data.scale,
        .arrays = {data.in, data.counter, data.out, data.table, data.sums, data.lows, &data.high}});
    expected = data;
    data = found;
    assert_memory_equal(data.counter, expected.counter, sizeof data.counter);
    assert_memory_equal(data.out, expected.out, sizeof data.out);
    assert_memory_equal(data.sums, expected.sums, sizeof data.sums);
    assert_memory_equal(data.lows, expected.lows, sizeof data.lows);
    assert_int_equal(data.high, expected.high);
}

static void need_device(void)
{
    if (starpu_opencl_worker_get_count() == 0)
        skip();
}

static void runs_empty_tiny_and_prime_ranges_on_each_kind_of_worker(void **state)
{
    (void)state;
    need_device();
    const size_t sizes[] = {0, 1, 2, 127, PRIME};
    for (size_t i = 0; i < 3 * sizeof sizes / sizeof *sizes; i++) {
        struct incr_loop_spec spec = all_spec(sizes[i / 3], 0);
        spec.cpu = i % 3 == 1 ? NULL : spec.cpu;
        spec.source = i % 3 == 2 ? NULL : spec.source;
        assert_int_equal(incr_for(&spec), 0);
        assert_results(spec.items, 1);
    }
}

static void repeat_with_changes(unsigned keep)
{
    need_device();
    const struct incr_loop_spec spec = all_spec(PRIME, keep);
    struct incr_loop *loop = NULL;
    assert_int_equal(incr_loop_create(&spec, &loop), 0);
    for (int32_t run = 1; run <= 6; run++) {
        if (keep) {
            assert_int_equal(incr_loop_fetch(loop, data.in, INCR_WRITE), 0);
            assert_int_equal(incr_loop_fetch(loop, data.table, INCR_READ | INCR_WRITE), 0);
        }
        fill_input(run);
        data.table[1] = data.scale = run;
        reset_reductions();
        assert_int_equal(incr_loop_run(loop), 0);
        assert_int_equal(incr_loop_fetch(loop, data.counter, INCR_READ), 0);
        assert_results(PRIME, run);
    }
    assert_in_range(incr_loop_get_stats(loop).device_items, 1, 6 * PRIME - 1);
    incr_loop_destroy(loop);
}

static void a_repeat_sees_what_the_program_changed(void **state)
{
    (void)state;
    repeat_with_changes(0);
}

static void a_repeat_sees_changes_to_kept_arrays_that_were_fetched(void **state)
{
    (void)state;
    repeat_with_changes(INCR_KEEP);
}

static void number_cells(const struct incr_piece *piece)
{
    double *cells = piece->arrays[0], *total = piece->arrays[1];
    for (size_t row = 0; row < piece->count; row++)
        for (size_t column = 0; column < piece->columns; column++)
            *total += *cells++ = (double)(1000 * (piece->first + row) + column);
}

static void runs_a_two_dimensional_range(void **state)
{
    enum {
        ROWS = 53,
        COLUMNS = 131
    };
    static double cells[ROWS][COLUMNS];
    double total = 0, expected = 0;
    (void)state;
    need_device();
    const struct incr_loop_spec spec = {
        .items = ROWS,
        .columns = COLUMNS,
        .arrays = {{cells, sizeof *cells, INCR_WRITE}, {&total, 8, INCR_SUM | INCR_DOUBLE}},
        .cpu = number_cells,
        .needs_fp64 = true,
        .source = "__kernel void number(__global double *cells, __global double *sum, ulong first)"
                  "{ const size_t column = get_global_id(0), row = get_global_id(1);"
                  "  cells[row * 131 + column] = 1000 * (first + row) + column;"
                  "  incr_sum_double(sum, 0, cells[row * 131 + column]); }"};
    assert_int_equal(incr_for(&spec), 0);
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            assert_true(cells[row][column] == 1000 * row + column);
            expected += cells[row][column];
        }
    }
    assert_true(total == expected);
}

/* Adds the piece's length, and its distance from alignment, and notes where it ends. */
static void measure_on_cpu(const struct incr_piece *piece)
{
    int64_t *sums = piece->arrays[0], *end = piece->arrays[1];
    sums[0] += (int64_t)piece->count;
    sums[1] += (int64_t)(piece->first % 24);
    if ((int64_t)(piece->first + piece->count) > *end)
        *end = (int64_t)(piece->first + piece->count);
}

static void measure_on_device(struct incr_call *call, const struct incr_piece *piece)
{
    const uint64_t span[2] = {piece->first, piece->count};
    call->arg = span;
    incr_launch(call, "measure", (struct incr_range){{1}, {1}});
    call->arg = piece->arg;
}

static void cuts_a_range_beyond_32_bits_at_the_alignment(void **state)
{
    const uint64_t unused[2] = {0};
    int64_t sums[2] = {0}, end = 0;
    (void)state;
    const struct incr_loop_spec spec = {
        .items = (5ULL << 32) + 1,
        .align = 24,
        .arrays = {{sums, sizeof sums, INCR_SUM | INCR_INT64}, {&end, 8, INCR_MAX | INCR_INT64}},
        .arg = unused,
        .arg_size = sizeof unused,
        .cpu = measure_on_cpu,
        .source = "__kernel void measure(__global long *sums, __global long *end, ulong2 span)"
                  "{ sums[0] += span.y; sums[1] += span.x % 24;"
                  "  *end = max(*end, (long)(span.x + span.y)); }",
        .opencl = measure_on_device};
    assert_int_equal(incr_for(&spec), 0);
    assert_int_equal(sums[0], spec.items);
    assert_int_equal(sums[1], 0);
    assert_int_equal(end, spec.items);
}

enum {
    CELLS = 1 << 14,
    CELL_US = 4 /* on a core and on the device alike, so that each gets a share */
};

static void smooth(const struct incr_piece *piece)
{
    const uint32_t *in = piece->arrays[0];
    uint32_t *out = piece->arrays[1];
    for (size_t i = 0, cell = piece->first; i < piece->count; i++, cell++)
        out[i] = (cell > 0 ? in[i] : 0) + 3 * in[i + 1] + (cell + 1 < CELLS ? in[i + 2] : 0);
}

static void smooth_on_cpu(const struct incr_piece *piece)
{
    usleep(CELL_US * piece->count);
    smooth(piece);
}

static void smooth_on_device(struct incr_call *call, const struct incr_piece *piece)
{
    usleep(CELL_US * piece->count);
    assert_int_equal(STARPU_VECTOR_GET_NX(call->buffers[1]), piece->count);
    call->arg = &piece->first;
    incr_launch(call, "smooth", (struct incr_range){{piece->count}, {1}});
}

static void a_stencil_with_swaps_moves_only_its_halo(void **state)
{
    enum {
        RUNS = 20
    };
    static uint32_t cells[2][CELLS], expected[2][CELLS];
    (void)state;
    need_device();
    for (uint32_t i = 0; i < CELLS; i++)
        cells[0][i] = expected[0][i] = i * i;
    const struct incr_loop_spec spec = {
        .items = CELLS,
        .arrays = {{cells[0], 4, INCR_READ | INCR_KEEP}, {cells[1], 4, INCR_WRITE | INCR_KEEP}},
        .halos = {1},
        .arg = &(size_t){0},
        .arg_size = sizeof(size_t),
        .cpu = smooth_on_cpu,
        .opencl = smooth_on_device,
        .source = "__kernel void smooth(__global const uint *in, __global uint *out, ulong first)"
                  "{ const size_t i = get_global_id(0), cell = first + i;"
                  "  out[i] = (cell > 0 ? in[i] : 0) + 3 * in[i + 1] +"
                  "           (cell < 16383 ? in[i + 2] : 0); }"};
    struct incr_loop *loop = NULL;
    assert_int_equal(incr_loop_create(&spec, &loop), 0);
    int runs = 0, steady_runs = 0;
    for (; runs < RUNS || (steady_runs == 0 && runs < 50 * RUNS); runs++) {
        assert_int_equal(incr_loop_run(loop), 0);
        assert_int_equal(incr_swap_arrays(cells[0], cells[1]), 0);
        steady_runs += take_moved_bytes() == 2 * sizeof **cells;
        smooth(&(struct incr_piece){
            .count = CELLS,
            .arrays = {(void *)((uintptr_t)expected[runs % 2] - 4), expected[1 - runs % 2]}});
    }
    incr_loop_destroy(loop);
    assert_memory_equal(cells, expected, sizeof cells);
    assert_true(steady_runs > 0);
}

enum {
    DEVICE_WORDS = 1 << 20 /* its memory, as main() limits it */
};

static uint32_t words[DEVICE_WORDS], other_words[DEVICE_WORDS];

/* A loop for the device alone. */
static struct incr_loop *create_on_device(struct incr_loop_spec spec)
{
    struct incr_loop *loop = NULL;
    need_device();
    spec.source =
        "__kernel void evens(__global uint *v, ulong first)"
        "{ v[get_global_id(0)] = 2 * (first + get_global_id(0)); }"
        "__kernel void more(__global uint *v) { v[get_global_id(0)]++; }"
        "__kernel void guarded(__global uint *v)"
        "{ const size_t x = get_group_id(0) * get_local_size(0) + get_local_id(0);"
        "  if (x < get_global_size(0) && get_global_id(2) == 0)"
        "      v[get_global_id(1) * get_global_size(0) + x]++; }"
        "__kernel void count(__global const uint *starts, __global uint *cut)"
        "{ const size_t i = get_global_id(0);"
        "  for (uint k = starts[i] - starts[0]; k < starts[i + 1] - starts[0]; k++) cut[k]++; }"
        "__kernel void add(__global const uint *a, __global const uint *b, __global int *sum)"
        "{ atomic_add(sum, a[1] - a[0] + b[0]); }";
    assert_int_equal(incr_loop_create(&spec, &loop), 0);
    return loop;
}

/* Leaves 0, 2, 4, ... on the device, and zeros in `words` and `other_words`. */
static struct incr_loop *make_evens(size_t items)
{
    memset(words, 0, sizeof words);
    memset(other_words, 0, sizeof other_words);
    struct incr_loop *loop = create_on_device(
        (struct incr_loop_spec){"evens", items, .arrays = {{words, 4, INCR_WRITE | INCR_KEEP}}});
    assert_int_equal(incr_loop_run(loop), 0);
    return loop;
}

static void takes_offsets_that_another_loop_left_on_a_device(void **state)
{
    (void)state;
    struct incr_loop *evens = make_evens(PRIME + 1);
    struct incr_loop *count = create_on_device((struct incr_loop_spec){
        "count", PRIME,
        .arrays = {{words, 4, INCR_OFFSETS | INCR_KEEP},
                   {other_words, 4, INCR_READ | INCR_WRITE | INCR_CUT | INCR_KEEP}}});
    for (int run = 0; run < 3; run++)
        assert_int_equal(incr_loop_run(count), 0);
    incr_loop_destroy(count);
    incr_loop_destroy(evens);
    for (size_t i = 0; i < 2 * PRIME; i++)
        assert_int_equal(other_words[i], 3);
}

static void a_fetch_through_a_shorter_loop_brings_the_whole_array(void **state)
{
    (void)state;
    struct incr_loop *evens = make_evens(PRIME);
    struct incr_loop *shorter = create_on_device(
        (struct incr_loop_spec){"evens", 1, .arrays = {{words, 4, INCR_WRITE | INCR_KEEP}}});
    assert_int_equal(incr_loop_fetch(shorter, words, INCR_READ), 0);
    const uint32_t last = words[PRIME - 1];
    incr_loop_destroy(shorter);
    incr_loop_destroy(evens);
    assert_int_equal(last, 2 * (PRIME - 1));
}

/* The second loop needs two words of the first's array, and the device cannot hold both arrays. */
static void a_large_kept_array_makes_way_for_a_loop_that_reads_a_little_of_it(void **state)
{
    const size_t length = DEVICE_WORDS * 11 / 20;
    (void)state;
    for (unsigned keep = 0; keep <= INCR_KEEP; keep += INCR_KEEP) {
        int32_t sum = 0;
        struct incr_loop *evens = make_evens(length);
        struct incr_loop *add = create_on_device(
            (struct incr_loop_spec){"add", PRIME,
                                    .arrays = {{words, 8, INCR_SHARED | INCR_KEEP},
                                               {other_words, 4 * length, INCR_SHARED | keep},
                                               {&sum, 4, INCR_SUM | INCR_INT32}}});
        assert_int_equal(incr_loop_run(add), 0);
        incr_loop_destroy(add);
        incr_loop_destroy(evens);
        assert_int_equal(sum, 2 * PRIME);
        assert_int_equal(words[length - 1], 2 * (length - 1));
    }
}

static void do_nothing(void *buffers[], void *arg)
{
    (void)buffers, (void)arg;
}

/* The device cannot hold both. The task comes between runs, and then in the course of one. */
static void a_kept_array_makes_way_for_the_programs_own_task(void **state)
{
    static struct starpu_codelet plain = {
        .opencl_funcs = {do_nothing}, .nbuffers = 1, .modes = {STARPU_RW}};
    const size_t length = DEVICE_WORDS * 11 / 20;
    (void)state;
    incr_loop_destroy(make_evens(length));
    struct incr_loop *more = create_on_device((struct incr_loop_spec){
        "more", length, .arrays = {{words, 4, INCR_READ | INCR_WRITE | INCR_KEEP}}});
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)other_words, length, 4);
    for (int run = 0; run < 12; run++) {
        assert_int_equal(incr_loop_run(more), 0);
        for (int task = 0; run % 3 > 0 && task < 1 + run * (run > 5); task++)
            assert_int_equal(starpu_task_insert(&plain, STARPU_RW, handle, 0), 0);
        if (run <= 5)
            starpu_task_wait_for_all();
    }
    starpu_data_unregister(handle);
    incr_loop_destroy(more);
    for (size_t i = 0; i < length; i++)
        assert_int_equal(words[i], 2 * i + 12);
}

static void the_usual_guard_and_index_are_right_in_a_kernel(void **state)
{
    const size_t shapes[][2] = {{PRIME, 0}, {53, 131}, {53, 7}};
    (void)state;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const size_t row = shapes[i][1] ? shapes[i][1] : 1;
        memset(words, 0, sizeof words);
        struct incr_loop *loop = create_on_device(
            (struct incr_loop_spec){"guarded", shapes[i][0], shapes[i][1],
                                    .arrays = {{words, 4 * row, INCR_READ | INCR_WRITE}}});
        assert_int_equal(incr_loop_run(loop), 0);
        incr_loop_destroy(loop);
        for (size_t cell = 0; cell <= shapes[i][0] * row; cell++)
            assert_int_equal(words[cell], cell < shapes[i][0] * row);
    }
}

static sem_t piece_has_begun, may_go_on;

/* The first piece lingers, so that the other loop most likely starts before the second. */
static void launch_nothing(struct incr_call *call, const struct incr_piece *piece)
{
    (void)call;
    if (piece->first == 0) {
        sem_post(&piece_has_begun);
        sem_wait(&may_go_on);
        usleep(100000);
    }
}

static void *run_loop(void *loop)
{
    incr_loop_run(loop);
    return NULL;
}

static void kept_arrays_leave_room_for_a_loop_that_another_thread_is_running(void **state)
{
    const size_t length = DEVICE_WORDS * 11 / 20;
    (void)state;
    struct incr_loop *evens = create_on_device(
        (struct incr_loop_spec){"evens", length, .arrays = {{words, 4, INCR_WRITE | INCR_KEEP}}});
    struct incr_loop *reader = create_on_device((struct incr_loop_spec){
        "reader", length, .opencl = launch_nothing,
        .arrays = {{other_words, 4 * length, INCR_SHARED}, {other_words, 4, INCR_READ}}});
    pthread_t thread;
    sem_init(&piece_has_begun, 0, 0);
    sem_init(&may_go_on, 0, 0);
    assert_int_equal(pthread_create(&thread, NULL, run_loop, reader), 0);
    sem_wait(&piece_has_begun);
    assert_int_equal(incr_loop_run(reader), -EBUSY);
    sem_post(&may_go_on);
    assert_int_equal(incr_loop_run(evens), 0);
    pthread_join(thread, NULL);
    incr_loop_destroy(reader);
    incr_loop_destroy(evens);
    assert_int_equal(words[length - 1], 2 * (length - 1));
}

static void refuses_a_swap_of_unlike_arrays(void **state)
{
    (void)state;
    struct incr_loop_spec spec = all_spec(PRIME, 0);
    spec.source = NULL;
    struct incr_loop *loop = NULL;
    assert_int_equal(incr_loop_create(&spec, &loop), 0);
    assert_int_equal(incr_swap_arrays(data.in, data.out), -EINVAL);     /* in size */
    assert_int_equal(incr_swap_arrays(data.in, data.counter), -EINVAL); /* one is kept */
    assert_int_equal(incr_swap_arrays(data.in, &spec), -EINVAL);
    assert_int_equal(incr_swap_arrays(NULL, data.in), -EINVAL);
    assert_int_equal(incr_loop_run(loop), 0);
    incr_loop_destroy(loop);
    assert_results(PRIME, 1);
}

static void assert_fails(const struct incr_loop_spec *spec, int error, const char *cause)
{
    char message[MESSAGE_BYTES] = "";
    FILE *capture = tmpfile();
    assert_non_null(capture);
    const int saved = dup(STDERR_FILENO);
    dup2(fileno(capture), STDERR_FILENO);
    const int status = incr_for(spec);
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_true(pread(fileno(capture), message, sizeof message - 1, 0) > 0);
    fclose(capture);
    assert_int_equal(status, -error);
    if (!strstr(message, cause))
        fail_msg("expected '%s' in: %s", cause, message);
}

static void assert_refused(const struct incr_loop_spec *spec, const char *cause)
{
    assert_fails(spec, EINVAL, cause);
    assert_int_equal(data.counter[0], 0);
}

static void names_a_reduction_that_differs_from_its_array(void **state)
{
    (void)state;
    need_device();
    struct incr_loop_spec spec = all_spec(PRIME, 0);
    spec.arrays[4].flags = INCR_SUM | INCR_DOUBLE;
    assert_fails(&spec, EINVAL,
                 "arrays[4]: the kernel calls incr_sum_long() on it, but its `flags` ask for "
                 "incr_sum_double()");
    spec = all_spec(PRIME, 0);
    spec.arrays[5].flags = INCR_MAX | INCR_FLOAT;
    assert_fails(&spec, EINVAL, "calls incr_min_float() on it, but its `flags` ask for incr_max_");
}

static atomic_int pieces_before_failure;

static void fail_on_cpu(const struct incr_piece *piece)
{
    if (pieces_before_failure-- == 0)
        incr_piece_fail(piece, "a bad item");
    else
        all_on_cpu(piece);
}

static void a_cpu_function_can_fail_its_loop(void **state)
{
    (void)state;
    struct incr_loop_spec spec = all_spec(PRIME, INCR_KEEP);
    spec.cpu = fail_on_cpu;
    pieces_before_failure = 0;
    assert_fails(&spec, ECANCELED, "all: a bad item");
    assert_int_equal(pieces_before_failure, -1);

    /* However it has come to run, and it can run again. */
    spec.source = NULL;
    struct incr_loop *loop = NULL;
    assert_int_equal(incr_loop_create(&spec, &loop), 0);
    for (int run = 0; run < 30; run++) {
        memset(data.counter, 0, sizeof data.counter);
        reset_reductions();
        pieces_before_failure = run % 10 == 8 ? 0 : -1;
        assert_int_equal(incr_loop_run(loop), run % 10 == 8 ? -ECANCELED : 0);
        if (run % 10 != 8)
            assert_results(PRIME, 1);
    }
    incr_loop_destroy(loop);
}

static pthread_t caller;
static atomic_size_t callers_items; /* since a core last ran any */

static void count_up(const struct incr_piece *piece)
{
    uint32_t *values = piece->arrays[0];
    for (size_t i = 0; i < piece->count; i++)
        values[i] += *(const uint32_t *)piece->arg;
    callers_items = pthread_equal(pthread_self(), caller) ? callers_items + piece->count : 0;
}

/* Calls of incr_for() that differ only in their addresses learn from each other. A stall
 * only makes that take more calls, of the 5,000 that there is room for. */
static void a_brief_loop_comes_to_run_in_the_calling_thread(void **state)
{
    enum {
        ITEMS = 200,
        STREAK = 100
    };
    (void)state;
    caller = pthread_self();
    memset(words, 0, sizeof words);
    uint32_t call = 0;
    for (; callers_items < ITEMS * STREAK; call++) {
        assert_true(call < DEVICE_WORDS / ITEMS);
        const struct incr_loop_spec spec = {
            .items = ITEMS,
            .arrays = {{words + call * ITEMS, 4, INCR_READ | INCR_WRITE}},
            .arg = &(uint32_t){call},
            .arg_size = 4,
            .cpu = count_up,
            .source = "__kernel void up(__global uint *v, uint n) { v[get_global_id(0)] += n; }"};
        assert_int_equal(incr_for(&spec), 0);
    }
    for (size_t i = 0; i < ITEMS * call; i++)
        assert_int_equal(words[i], i / ITEMS);
}

/* The argument is how long an item takes. Below 0, it fails. */
static void count_slowly(const struct incr_piece *piece)
{
    const int item_us = *(const int *)piece->arg;
    if (item_us < 0)
        incr_piece_fail(piece, NULL);
    if (item_us > 0)
        usleep(item_us * piece->count);
    for (size_t i = 0; i < piece->count; i++)
        ((uint32_t *)piece->arrays[0])[i]++;
    callers_items += pthread_equal(pthread_self(), caller) ? piece->count : 0;
}

static size_t callers_part_of_new_loop(size_t items, int item_us)
{
    caller = pthread_self();
    callers_items = 0;
    memset(words, 0, sizeof words);
    assert_int_equal(
        incr_for(&(struct incr_loop_spec){.items = items,
                                          .arrays = {{words, 4, INCR_READ | INCR_WRITE}},
                                          .arg = &item_us,
                                          .arg_size = sizeof item_us,
                                          .cpu = count_slowly}),
        item_us < 0 ? -ECANCELED : 0);
    for (size_t i = 0; item_us >= 0 && i <= items; i++)
        assert_int_equal(words[i], i < items);
    return callers_items;
}

static void a_new_loop_begins_in_the_calling_thread_unless_its_items_are_few(void **state)
{
    (void)state;
    assert_int_equal(callers_part_of_new_loop(8, 1000), 0);
    assert_int_equal(callers_part_of_new_loop(100, 200), 1);
    assert_int_equal(callers_part_of_new_loop(101, -1), 1);
    for (size_t items = 102; items < DEVICE_WORDS; items *= 3)
        assert_true(callers_part_of_new_loop(items, 0) > 0);
}

static void nap(void *buffers[], void *arg)
{
    (void)buffers, (void)arg;
    usleep(2000);
}

static void runs_under_a_limit_on_submitted_tasks(void **state)
{
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
    static struct starpu_codelet plain = {.cpu_funcs = {nap}};
    starpu_set_limit_min_submitted_tasks(0);
    starpu_set_limit_max_submitted_tasks(0);
    for (unsigned keep = 0; keep <= INCR_KEEP; keep += INCR_KEEP) {
        assert_int_equal(starpu_task_insert(&plain, 0), 0);
        repeat_with_changes(keep);
    }
    starpu_set_limit_min_submitted_tasks(-1);
    starpu_set_limit_max_submitted_tasks(-1);
#endif
    (void)state, (void)nap;
}

static void names_a_wrong_array(void **state)
{
    const struct {
        struct incr_loop_array array;
        const char *cause;
    } cases[] = {
        {{NULL, 8, INCR_WRITE}, "arrays[2]: `data` is NULL"},
        {{data.out, 0, INCR_WRITE}, "arrays[2]: `bytes` is 0"},
        {{data.out, SIZE_MAX / 2, INCR_WRITE}, "arrays[2]: `bytes` is too large"},
        {{data.out, 8, 0}, "arrays[2]: `flags` needs INCR_READ"},
        {{data.out, 8, 1 << 20}, "unknown flag"},
        {{data.out, 8, INCR_SHARED | INCR_WRITE}, "INCR_SHARED and INCR_WRITE"},
        {{data.out, 8, INCR_SUM}, "needs one of INCR_INT32"},
        {{data.out, 8, INCR_SUM | INCR_MAX | INCR_FLOAT}, "more than one"},
        {{data.out, 8, INCR_SUM | INCR_FLOAT | INCR_KEEP}, "only an operation and a type"},
        {{data.out, 12, INCR_SUM | INCR_DOUBLE}, "whole number of elements"},
        {{data.out, 8, INCR_WRITE | INCR_DOUBLE}, "has a type"},
        {{data.in, 4, INCR_WRITE}, "arrays[0] and arrays[2] overlap"},
        {{NULL, 0, 0}, "`arrays` has a gap"},
        {{data.out, 8, INCR_WRITE | INCR_CUT}, "no array before it has INCR_OFFSETS"},
        {{data.out, 8, INCR_WRITE | INCR_OFFSETS}, "goes only with INCR_READ"},
        {{data.out, 2, INCR_OFFSETS}, "must be 4 or 8"},
        {{data.in, 4, INCR_OFFSETS}, "an offset is less than the one before it"},
    };
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct incr_loop_spec spec = all_spec(PRIME, 0);
        spec.arrays[2] = cases[i].array;
        assert_refused(&spec, cases[i].cause);
    }
}

static void names_a_wrong_halo(void **state)
{
    const char *const causes[] = {
        "too large, or was negative",
        "halo and INCR_WRITE", [3] = "only an array that is split", [7] = "`arrays` lacks"};
    (void)state;
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++) {
        struct incr_loop_spec spec = all_spec(PRIME, 0);
        spec.halos[i] = i == 0 ? SIZE_MAX : 1;
        if (causes[i])
            assert_refused(&spec, causes[i]);
    }
}

static void names_any_other_wrong_argument(void **state)
{
    (void)state;
    struct incr_loop_spec spec = all_spec((size_t)-1, 0);
    assert_refused(NULL, "`spec` is NULL");
    assert_refused(&spec, "`items`");
    assert_refused(&(struct incr_loop_spec){.items = 1}, "one of `cpu`, `source`");
    spec = all_spec(PRIME, 0);
    spec.arg = NULL;
    assert_refused(&spec, "`arg` is NULL");
    assert_int_equal(incr_loop_run(NULL), -EINVAL);

    struct incr_loop *loop = NULL;
    spec = all_spec(0, 0);
    assert_int_equal(incr_loop_create(&spec, &loop), 0);
    assert_int_equal(incr_loop_fetch(loop, &spec, INCR_READ), -EINVAL);
    assert_int_equal(incr_loop_fetch(loop, data.in, INCR_SUM), -EINVAL);
    incr_loop_destroy(loop);

    need_device();
    spec = all_spec(PRIME, 0);
    spec.arrays[6] = (struct incr_loop_array){0};
    assert_refused(&spec, "kernel use does not fit");
}

static void start_inner_loop(const struct incr_piece *piece)
{
    *(int *)piece->arrays[0] = incr_for(&(struct incr_loop_spec){.items = 1, .cpu = number_cells});
}

static void refuses_to_wait_inside_a_task(void **state)
{
    int status = 0;
    (void)state;
    const struct incr_loop_spec spec = {
        .items = 1, .arrays = {{&status, sizeof status, INCR_WRITE}}, .cpu = start_inner_loop};
    for (int call = 0; call < 5; call++, status = 0) {
        assert_int_equal(incr_for(&spec), 0);
        assert_int_equal(status, -EDEADLK);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_empty_tiny_and_prime_ranges_on_each_kind_of_worker),
        cmocka_unit_test(a_repeat_sees_what_the_program_changed),
        cmocka_unit_test(a_repeat_sees_changes_to_kept_arrays_that_were_fetched),
        cmocka_unit_test(runs_a_two_dimensional_range),
        cmocka_unit_test(cuts_a_range_beyond_32_bits_at_the_alignment),
        cmocka_unit_test(a_stencil_with_swaps_moves_only_its_halo),
        cmocka_unit_test(takes_offsets_that_another_loop_left_on_a_device),
        cmocka_unit_test(a_fetch_through_a_shorter_loop_brings_the_whole_array),
        cmocka_unit_test(a_large_kept_array_makes_way_for_a_loop_that_reads_a_little_of_it),
        cmocka_unit_test(kept_arrays_leave_room_for_a_loop_that_another_thread_is_running),
        cmocka_unit_test(a_kept_array_makes_way_for_the_programs_own_task),
        cmocka_unit_test(the_usual_guard_and_index_are_right_in_a_kernel),
        cmocka_unit_test(names_a_reduction_that_differs_from_its_array),
        cmocka_unit_test(a_cpu_function_can_fail_its_loop),
        cmocka_unit_test(a_new_loop_begins_in_the_calling_thread_unless_its_items_are_few),
        cmocka_unit_test(runs_under_a_limit_on_submitted_tasks),
        cmocka_unit_test(a_brief_loop_comes_to_run_in_the_calling_thread),
        cmocka_unit_test(refuses_a_swap_of_unlike_arrays),
        cmocka_unit_test(names_a_wrong_array),
        cmocka_unit_test(names_a_wrong_halo),
        cmocka_unit_test(names_any_other_wrong_argument),
        cmocka_unit_test(refuses_to_wait_inside_a_task),
    };
    setenv("STARPU_LIMIT_OPENCL_MEM", "4", 1); /* mebibytes */
    return cmocka_run_group_tests(tests, start_starpu, stop_starpu);
}
