/* Cutting a grid into tiles, sharing the tiles between ranks, and expressions. */
#include "codelets/grid/formula.h"
#include "codelets/grid/geometry.h"
#include "codelets/grid/workers.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct incr_geometry flat_grid(int64_t columns, int64_t rows, int64_t halo)
{
    return (struct incr_geometry){
        2, {columns, rows, 1}, {halo, halo, 0}, .cell_bytes = 8, .field_count = 1};
}

static void tiles_cover_the_grid_and_hold_their_halos(void **state)
{
    (void)state;
    for (int64_t size = 3; size < 40; size++)
        for (size_t side = 1; side < 12; side++) {
            struct incr_geometry geometry = flat_grid(size, 5, 3);
            incr_cut_by_sides(&geometry, (size_t[]){side, 0, 0});
            int64_t end = 0;
            for (size_t tile = 0; tile < incr_tile_count(&geometry); tile++) {
                const struct incr_region region = incr_tile_region(&geometry, tile);
                assert_int_equal(region.first[0], end);
                assert_in_range(region.count[0], 3, side < 6 ? 5 : side);
                end += region.count[0];
            }
            assert_int_equal(end, size);
        }
}

static void tiles_are_slabs_until_those_would_be_thin(void **state)
{
    (void)state;
    struct incr_geometry geometry = flat_grid(4096, 4096, 1);
    incr_cut_by_count(&geometry, 64);
    assert_memory_equal(geometry.cuts, ((int64_t[]){1, 64, 1}), sizeof geometry.cuts);
    incr_cut_by_count(&geometry, 512);
    assert_memory_equal(geometry.cuts, ((int64_t[]){4, 128, 1}), sizeof geometry.cuts);
}

static void no_tile_outgrows_a_message(void **state)
{
    (void)state;
    struct incr_geometry geometry = flat_grid(100000, 100000, 1);
    incr_cut_by_count(&geometry, 1);
    const struct incr_region region = incr_tile_region(&geometry, 0);
    assert_true(incr_tile_layout(&geometry, &region).length * 8 < INT32_MAX);
}

static struct incr_party party_of(struct incr_workers workers)
{
    return incr_workers_party(&workers, &(struct incr_workers){0}, INCR_GUESS_LIKELY);
}

/* With a time of 0, these two are not timed yet. */
static struct incr_party cores(int count, double tile_us)
{
    return party_of((struct incr_workers){.cores = count,
                                          .core_tiles_per_us = tile_us > 0 ? count / tile_us : 0,
                                          .core_tile_us = tile_us,
                                          .most_tiles = INFINITY});
}

static struct incr_party device(double tile_us, double most_tiles)
{
    return party_of((struct incr_workers){.accelerators = 1,
                                          .device_tiles_per_us = tile_us > 0 ? 1 / tile_us : 0,
                                          .most_tiles = most_tiles});
}

static void ranks_get_tiles_by_their_speed(void **state)
{
    (void)state;
    uint64_t split[4];
    incr_split_tiles((struct incr_party[]){cores(6, 1), cores(2, 1), cores(4, 2)}, 3, 60, split);
    assert_memory_equal(split, ((uint64_t[]){0, 36, 48, 60}), sizeof split);
    assert_int_equal(incr_split_owner(split, 3, 35), 0);
    assert_int_equal(incr_split_owner(split, 3, 36), 1);
}

static void cores_get_no_tile_that_would_hold_up_a_device(void **state)
{
    (void)state;
    const struct incr_party parties[] = {cores(16, 50), device(1, INFINITY)};
    uint64_t split[3];
    incr_split_tiles(parties, 2, 16, split);
    assert_int_equal(split[1], 0);
    assert_int_equal(incr_split_owner(split, 2, 0), 1);
    incr_split_tiles(parties, 2, 132, split);
    assert_int_equal(split[1], 32);
    incr_split_tiles((struct incr_party[]){cores(64, 0), device(0, INFINITY)}, 2, 1000, split);
    assert_int_equal(split[1], 0);
}

/* Equal ranks whose cores could each take all the tiles at once still share them. */
static void equal_ranks_share_few_tiles_evenly(void **state)
{
    (void)state;
    uint64_t split[4];
    incr_split_tiles((struct incr_party[]){cores(8, 0), cores(8, 0), cores(8, 0)}, 3, 6, split);
    assert_memory_equal(split, ((uint64_t[]){0, 2, 4, 6}), sizeof split);
}

static void a_device_gets_no_more_than_it_holds_while_others_have_room(void **state)
{
    (void)state;
    const struct incr_party parties[] = {cores(4, 1000), device(1, 10)};
    uint64_t split[3];
    const double best_us = incr_split_tiles(parties, 2, 16, split);
    assert_int_equal(split[1], 6);
    const double step_us = incr_split_step_us(parties, 2, (uint64_t[]){0, 0, 16});
    assert_true(incr_split_pays(&(double){16}, step_us, best_us, 1e9, 1));
    assert_true(
        isinf(incr_split_tiles((struct incr_party[]){device(1, 2), device(1, 10)}, 2, 16, split)));
    assert_memory_equal(split, ((uint64_t[]){0, 4, 16}), sizeof split);
}

static void tiles_move_only_when_the_steps_left_pay(void **state)
{
    (void)state;
    assert_false(incr_split_pays(&(double){0}, 20, 10, 101, 10));
    assert_true(incr_split_pays(&(double){0}, 20, 10, 101, 11));
}

static void tiles_stay_until_the_estimates_have_settled(void **state)
{
    (void)state;
    double expected_us = 100;
    assert_false(incr_split_pays(&expected_us, 130, 115, 0, 1000000));
    assert_true(incr_split_pays(&expected_us, 131, 115, 0, 1000000));
    assert_false(incr_split_pays(&expected_us, 115, 114, 0, 1000000));
}

static const struct incr_fields fields = {
    3,
    .list = {{"u", .flags = INCR_GRID_PREVIOUS}, {"exp", .flags = 0}, {"sea level", .flags = 0}}};

/* In cell (4, 5, 6), where every field is 3. */
static double value_of(const char *text)
{
    struct incr_formula formula = {.cell_bytes = sizeof(double)};
    assert_null(incr_formula_parse(&formula, &fields, &text));
    double cell = 3, value = 0;
    incr_formula_evaluate(&formula, (const void *[]){&cell, &cell, &cell}, 0, (int64_t[]){4, 5, 6},
                          1, &value);
    return value;
}

static void expressions_bind_as_in_c(void **state)
{
    (void)state;
    assert_true(value_of("10 - u - 2") == 5);
    assert_true(value_of("12/u/2*5") == 10);
    assert_true(value_of("1/2 + -u*-2 + +1e1") == 16.5);
    assert_true(value_of("0 ? 1 : 0 ? 2 : 7") == 7);
    assert_true(value_of("1 || 0 && 0") == 1);
    assert_true(value_of("!u + 1 == 2 > 1") == 1);
    assert_true(value_of("exp * exp(0) + 'sea level' + previous(u)") == 9);
    assert_true(value_of("100*x + 10*y + z") == 456);
    assert_true(value_of("u > 3 ? 1/0 : 2") == 2);
    assert_true(isnan(value_of("fmax(0/0, 1)")) && isnan(value_of("fmin(1, 0/0)")));
}

static void assert_refused(const char *text, const char *cause, const char *rest)
{
    struct incr_formula formula = {.cell_bytes = sizeof(double)};
    const char *mistake = incr_formula_parse(&formula, &fields, &text);
    assert_non_null(mistake);
    assert_non_null(strstr(mistake, cause));
    if (rest)
        assert_string_equal(text, rest);
}

static void assert_repeated_is_refused(const char *piece, const char *cause)
{
    char text[2000] = "";
    for (size_t used = 0; used + strlen(piece) < sizeof text; used += strlen(piece))
        memcpy(text + used, piece, strlen(piece) + 1);
    assert_refused(text, cause, NULL);
}

static void a_wrong_expression_is_refused_at_its_place(void **state)
{
    (void)state;
    assert_refused("", "expected a number, a field", "");
    assert_refused("u + velocity", "a field", "velocity");
    assert_refused("tan(u)", "known function", "tan(u)");
    assert_refused("'sea level", "a field", "'sea level");
    assert_refused("2u", "operators", "u");
    assert_refused("u = 2", "operators", "= 2");
    assert_refused("pow(u)", "`,`", ")");
    assert_refused("(u", "`)`", "");
    assert_refused("u ? 1", "`:`", "");
    assert_refused("previous(exp)", "INCR_GRID_PREVIOUS", "exp)");
    assert_repeated_is_refused("(", "too deeply");
    assert_repeated_is_refused("-", "too deeply");
    assert_repeated_is_refused("u+(", "too deeply");
    assert_repeated_is_refused("u+", "more than 255");
    assert_repeated_is_refused("1+", "more than 32 numbers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_cover_the_grid_and_hold_their_halos),
        cmocka_unit_test(tiles_are_slabs_until_those_would_be_thin),
        cmocka_unit_test(no_tile_outgrows_a_message),
        cmocka_unit_test(ranks_get_tiles_by_their_speed),
        cmocka_unit_test(cores_get_no_tile_that_would_hold_up_a_device),
        cmocka_unit_test(equal_ranks_share_few_tiles_evenly),
        cmocka_unit_test(a_device_gets_no_more_than_it_holds_while_others_have_room),
        cmocka_unit_test(tiles_move_only_when_the_steps_left_pay),
        cmocka_unit_test(tiles_stay_until_the_estimates_have_settled),
        cmocka_unit_test(expressions_bind_as_in_c),
        cmocka_unit_test(a_wrong_expression_is_refused_at_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
