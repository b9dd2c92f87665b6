/* Usage: loop-mix FIRST_SEED SEEDS
 *
 * Runs random programs of loops that share arrays, and checks them against plain C. A program mixes
 * halos, shared and cut arrays, arrays that are not kept, loops of fewer items or workers, swaps,
 * fetches, and cores that slow down so that the split moves. Prints the part of the items that
 * devices ran.
 *
 * With LOOP_MIX_CUDA set, the CPU function is the CUDA function too, which suits only a mock CUDA.
 */
#include <starpu_incremental.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ITEMS = 40000,
    MAX_ROW = 40,
    VECTORS = 4,
    LOOPS = 4,
    ACTIONS = 40
};

struct shape {
    uint32_t items, halo, table_length, salt;
};

static const char source[] =
    "typedef struct { uint items, halo, table_length, salt; } shape;"
    "__kernel void mix(__global const uint *starts, __global uint *cut, __global const uint *in,"
    "                  __global const uint *table, __global uint *both, __global uint *out,"
    "                  __global int *sum, shape s, ulong first) {"
    "    const size_t i = get_global_id(0), item = first + i;"
    "    uint v = s.salt + both[i] * 3 + in[i + s.halo] + table[item * 31 % s.table_length];"
    "    if (item >= s.halo) v += 5 * in[i];"
    "    if (item + s.halo < s.items) v += 7 * in[i + 2 * s.halo];"
    "    for (uint k = starts[i] - starts[0]; k < starts[i + 1] - starts[0]; k++)"
    "        v += cut[k] += v;"
    "    both[i] = v; out[i] = ~v * 11; incr_sum_int(sum, 0, v % 256);"
    "}";

static void mix(const struct incr_piece *piece)
{
    const struct shape *s = piece->arg;
    const uint32_t *starts = piece->arrays[0], *in = piece->arrays[2], *table = piece->arrays[3];
    uint32_t *cut = piece->arrays[1], *both = piece->arrays[4], *out = piece->arrays[5];
    for (size_t i = 0, item = piece->first; i < piece->count; i++, item++) {
        uint32_t v = s->salt + both[i] * 3 + in[i + s->halo] + table[item * 31 % s->table_length];
        v += item >= s->halo ? 5 * in[i] : 0;
        v += item + s->halo < s->items ? 7 * in[i + 2 * s->halo] : 0;
        for (uint32_t k = starts[i] - starts[0]; k < starts[i + 1] - starts[0]; k++)
            v += cut[k] += v;
        both[i] = v;
        out[i] = ~v * 11;
        *(int32_t *)piece->arrays[6] += (int32_t)(v % 256);
    }
}

static unsigned core_delay_us; /* for the whole range */

static void mix_on_core(const struct incr_piece *piece)
{
    const size_t delay_us =
        core_delay_us * piece->count / ((const struct shape *)piece->arg)->items;
    if (delay_us > 0)
        usleep(delay_us);
    mix(piece);
}

static void mix_on_cuda(const struct incr_piece *piece, incr_cuda_stream stream)
{
    (void)stream;
    mix(piece);
}

/* The loops' data, and a copy for plain C. */
static struct data {
    uint32_t vectors[VECTORS][MAX_ITEMS], cut[MAX_ITEMS * MAX_ROW];
} found, expected;
static uint32_t starts[MAX_ITEMS + 1];
static size_t items;
static unsigned seed;
static double all_items, device_items;

static struct mixer {
    struct incr_loop *loop;
    struct shape shape;
    int in, table, both, out; /* which vectors */
    size_t shift;             /* it starts at this item of `both` */
    int32_t sum;
} mixers[LOOPS];

/* It has every array whole, and never runs: fetches and swaps go through it. */
static struct incr_loop *owner;

static size_t draw(size_t count)
{
    return (size_t)rand_r(&seed) % count;
}

static unsigned draw_keep(void)
{
    return draw(6) ? INCR_KEEP : 0;
}

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "loop-mix: %s\n", what);
        _exit(1);
    }
}

static void create(struct mixer *m)
{
    static const uint32_t halos[] = {0, 1, 128, 1000};
    const bool is_odd = draw(4) == 0;
    const int turn = (int)draw(VECTORS);
    *m = (struct mixer){.in = turn,
                        .table = (turn + (int)draw(2)) % VECTORS,
                        .both = (turn + 2) % VECTORS,
                        .out = (turn + 3) % VECTORS};
    m->shape.items = is_odd ? 1 + draw(items) : items;
    m->shape.halo = halos[draw(sizeof halos / sizeof *halos)];
    m->shape.table_length = draw(2) ? items : 1 + draw(items);
    m->shift = draw(items - m->shape.items + 1);
    struct incr_loop_spec spec = {
        .name = "mix",
        .items = m->shape.items,
        .align = is_odd ? draw(100) : 0,
        .arrays = {{starts, 4, INCR_OFFSETS | draw_keep()},
                   {found.cut, 4, INCR_READ | INCR_WRITE | INCR_CUT | draw_keep()},
                   {found.vectors[m->in], 4, INCR_READ | draw_keep()},
                   {found.vectors[m->table], 4 * m->shape.table_length, INCR_SHARED | draw_keep()},
                   {found.vectors[m->both] + m->shift, 4, INCR_READ | INCR_WRITE | draw_keep()},
                   {found.vectors[m->out], 4, INCR_WRITE | draw_keep()},
                   {&m->sum, 4, INCR_SUM | INCR_INT32}},
        .halos = {[2] = m->shape.halo},
        .arg = &m->shape,
        .arg_size = sizeof m->shape};
    const size_t kinds = is_odd ? draw(3) : 0;
    spec.cpu = kinds == 1 ? NULL : mix_on_core;
    if (kinds != 2 && getenv("LOOP_MIX_CUDA"))
        spec.cuda = mix_on_cuda;
    else if (kinds != 2)
        spec.source = source;
    require(incr_loop_create(&spec, &m->loop) == 0, "a loop was refused");
}

static void destroy(const struct mixer *m)
{
    device_items += (double)incr_loop_get_stats(m->loop).device_items;
    incr_loop_destroy(m->loop);
}

static void run(struct mixer *m)
{
    int32_t sum = m->sum = 0;
    m->shape.salt = draw(1000);
    mix(&(struct incr_piece){
        .count = m->shape.items,
        .arg = &m->shape,
        .arrays = {starts, expected.cut,
                   (void *)((uintptr_t)expected.vectors[m->in] - 4 * (uintptr_t)m->shape.halo),
                   expected.vectors[m->table], expected.vectors[m->both] + m->shift,
                   expected.vectors[m->out], &sum}});
    require(incr_loop_run(m->loop) == 0 && m->sum == sum, "a run's sum is wrong");
    all_items += m->shape.items;
}

static void fetch(void)
{
    const size_t v = draw(VECTORS);
    const bool writes = draw(2);
    incr_loop_fetch(owner, found.vectors[v], writes ? INCR_WRITE : INCR_READ);
    require(memcmp(found.vectors[v], expected.vectors[v], sizeof found.vectors[v]) == 0,
            "a fetched vector is wrong");
    for (size_t i = 0; writes && i < items; i += 7)
        found.vectors[v][i] = ++expected.vectors[v][i];
}

static void swap(void)
{
    const int a = (int)draw(VECTORS), b = (int)draw(VECTORS);
    for (const struct mixer *m = mixers; m < mixers + LOOPS; m++)
        if (m->shift > 0 && (m->both == a || m->both == b))
            return;
    require(incr_swap_arrays(found.vectors[a], found.vectors[b]) == 0, "a swap was refused");
    for (struct mixer *m = mixers; m < mixers + LOOPS; m++) {
        int *roles[] = {&m->in, &m->table, &m->both, &m->out};
        for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
            *roles[i] = *roles[i] == a ? b : *roles[i] == b ? a : *roles[i];
    }
}

static void act(void)
{
    struct mixer *m = &mixers[draw(LOOPS)];
    const size_t action = draw(16);
    if (action == 0) {
        destroy(m);
        create(m);
    } else if (action == 1) {
        fetch();
    } else if (action == 2) {
        swap();
    } else if (action == 3) {
        core_delay_us = draw(2) ? 0 : draw(40000);
    } else {
        run(m);
    }
}

static void run_program(void)
{
    items = 1 + draw(draw(4) ? MAX_ITEMS : 300);
    core_delay_us = draw(40000);
    starts[0] = draw(2);
    const size_t dense = draw(items), empty = draw(items);
    for (size_t i = 0; i < items; i++)
        starts[i + 1] = starts[i] + (i - dense < items / 16  ? MAX_ROW
                                     : i - empty < items / 4 ? 0
                                                             : draw(4));
    struct incr_loop_spec spec = {.items = items, .cpu = mix};
    for (size_t v = 0; v < VECTORS; v++) {
        for (size_t i = 0; i < items; i++)
            found.vectors[v][i] = draw(RAND_MAX);
        spec.arrays[v] = (struct incr_loop_array){found.vectors[v], 4, INCR_READ | INCR_KEEP};
    }
    expected = found;
    require(incr_loop_create(&spec, &owner) == 0, "a loop was refused");
    for (int i = 0; i < LOOPS; i++)
        create(&mixers[i]);
    for (int i = 0; i < ACTIONS; i++)
        act();
    for (int i = 0; i < LOOPS; i++)
        destroy(&mixers[i]);
    incr_loop_destroy(owner);
    require(memcmp(&found, &expected, sizeof found) == 0, "the arrays are wrong at the end");
}

int main(int argc, char **argv)
{
    if (argc != 3 || starpu_init(NULL) != 0)
        return 2;
    const unsigned first = strtoul(argv[1], NULL, 10), count = strtoul(argv[2], NULL, 10);
    for (unsigned program = first; program < first + count; program++) {
        fprintf(stderr, "seed %u\n", seed = program);
        run_program();
    }
    starpu_shutdown();
    printf("%.12g\n", device_items / all_items);
    return 0;
}
