/* Usage: cg [ROWS]. Conjugate gradients on a sparse matrix, as three loops that share vectors. */
#include <starpu_incremental.h>

static const char source[] = {
#include "cg.cl.inc"
};
/* From cg.cu. They are null if that is not linked. */
__attribute__((weak)) void multiply_on_cuda(const struct incr_piece *, incr_cuda_stream),
    advance_on_cuda(const struct incr_piece *, incr_cuda_stream),
    turn_on_cuda(const struct incr_piece *, incr_cuda_stream);

static const long band = 1024; /* no entry is further from the diagonal */
static long n;
static int *starts, *columns;
static double *values, *x, *r, *p, *q;

static void multiply(const struct incr_piece *piece)
{
    const int *starts = piece->arrays[0], *columns = piece->arrays[1];
    const double *values = piece->arrays[2], *p = piece->arrays[3];
    double *q = piece->arrays[4], pq = 0;
    for (size_t i = 0; i < piece->count; i++) {
        double sum = 0;
        for (int k = starts[i] - starts[0]; k < starts[i + 1] - starts[0]; k++)
            sum += values[k] * p[columns[k] + band - piece->first];
        q[i] = sum;
        pq += sum * p[i + band];
    }
    *(double *)piece->arrays[5] += pq;
}

static void advance(const struct incr_piece *piece)
{
    const double *p = piece->arrays[0], *q = piece->arrays[1], alpha = *(const double *)piece->arg;
    double *x = piece->arrays[2], *r = piece->arrays[3], rr = 0;
    for (size_t i = 0; i < piece->count; i++) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        rr += r[i] * r[i];
    }
    *(double *)piece->arrays[4] += rr;
}

static void turn(const struct incr_piece *piece)
{
    const double *r = piece->arrays[0], beta = *(const double *)piece->arg;
    double *p = piece->arrays[1];
    for (size_t i = 0; i < piece->count; i++)
        p[i] = r[i] + beta * p[i];
}

static struct incr_loop *create(struct incr_loop_spec spec)
{
    spec.items = n;
    spec.arg_size = 8;
    spec.source = source;
    spec.needs_fp64 = true;
    struct incr_loop *loop = NULL;
    if (incr_loop_create(&spec, &loop) != 0)
        exit(1);
    return loop;
}

/* From x = 0 and r = p = b, whose squared norm is `rr`. Returns the number of iterations. */
static int solve(double rr)
{
    const unsigned IN = INCR_READ | INCR_KEEP, OUT = INCR_WRITE | INCR_KEEP,
                   SUM = INCR_SUM | INCR_DOUBLE;
    double pq = 0, alpha = 0, beta = 0;
    struct incr_loop *product = create((struct incr_loop_spec){
        "multiply", .cpu = multiply, .cuda = multiply_on_cuda, .arg = &band, .halos = {[3] = band},
        .arrays = {{starts, 4, IN | INCR_OFFSETS},
                   {columns, 4, IN | INCR_CUT},
                   {values, 8, IN | INCR_CUT},
                   {p, 8, IN},
                   {q, 8, OUT},
                   {&pq, 8, SUM}}});
    struct incr_loop *step = create((struct incr_loop_spec){
        "advance", .cpu = advance, .cuda = advance_on_cuda, .arg = &alpha,
        .arrays = {{p, 8, IN}, {q, 8, IN}, {x, 8, IN | OUT}, {r, 8, IN | OUT}, {&rr, 8, SUM}}});
    struct incr_loop *direction =
        create((struct incr_loop_spec){"turn", .cpu = turn, .cuda = turn_on_cuda, .arg = &beta,
                                       .arrays = {{r, 8, IN}, {p, 8, IN | OUT}}});
    int iterations = 0;
    for (const double goal = 1e-16 * rr; rr > goal; iterations++) {
        const double old_rr = rr;
        pq = rr = 0;
        incr_loop_run(product);
        alpha = old_rr / pq;
        incr_loop_run(step);
        beta = rr / old_rr;
        incr_loop_run(direction);
    }
    incr_loop_destroy(step); /* brings x home */
    incr_loop_destroy(product);
    incr_loop_destroy(direction);
    return iterations;
}

/* A row has 5 entries, or 23 in the first eighth. Returns the squared norm of b. */
static double assemble(void)
{
    double rr = 0;
    int k = starts[0] = 0;
    for (long i = 0; i < n; i++) {
        for (long d = 1; d <= band; d *= i < n / 8 ? 2 : band) {
            for (long j = i - d; j <= i + d; j += 2 * d) {
                if (j >= 0 && j < (d == 1 || d == band ? n : n / 8)) {
                    columns[k] = (int)j;
                    values[k++] = -1;
                }
            }
        }
        columns[k] = (int)i;
        values[k] = k - starts[i] + 0.02;
        starts[i + 1] = ++k;
        x[i] = 0;
        r[i] = p[i] = 1 + (double)(i * 7919 % 1000) / 1000;
        rr += r[i] * r[i];
    }
    return rr;
}

static bool allocate(void)
{
    return (starts = incr_pinned_alloc((n + 1) * 4)) && (columns = incr_pinned_alloc(8 * n * 4)) &&
           (values = incr_pinned_alloc(8 * n * 8)) && (x = incr_pinned_alloc(n * 8)) &&
           (r = incr_pinned_alloc(n * 8)) && (p = incr_pinned_alloc(n * 8)) &&
           (q = incr_pinned_alloc(n * 8));
}

int main(int argc, char **argv)
{
    char *end = "";
    n = argc > 1 ? strtol(argv[1], &end, 10) : 1000000;
    if (argc > 2 || *end || n < 1 || n > 250000000) {
        fputs("usage: cg [ROWS], with 1 to 250000000 rows\n", stderr);
        return 2;
    }
    if (starpu_init(NULL) != 0 || !allocate()) {
        fputs("cg: StarPU did not start, or memory ran out\n", stderr);
        return 1;
    }
    const int iterations = solve(assemble());
    printf("%d iterations; x[0] = %.6f, x[%ld] = %.6f\n", iterations, x[0], n - 1, x[n - 1]);
    starpu_shutdown();
    return 0;
}
