/* cmocka, with a comparison of reals that prints both sides. */
#ifndef INCR_TESTS_REPLAY_ASSERTIONS_H
#define INCR_TESTS_REPLAY_ASSERTIONS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_at_most(value, limit)                                                               \
    do {                                                                                           \
        const double found_ = (value), limit_ = (limit);                                           \
        if (!(found_ <= limit_))                                                                   \
            fail_msg("%s is %g, above %g", #value, found_, limit_);                                \
    } while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
