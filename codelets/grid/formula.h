/* An expression over a cell's fields: from its text to the code in formula.cl, and its values on a
 * core. Arithmetic only. */
#ifndef INCR_GRID_FORMULA_H
#define INCR_GRID_FORMULA_H

#include "codelets/grid/fields.h"
#include "codelets/grid/formula.cl"

#ifdef __cplusplus
extern "C" {
#endif

/* What a device is given. */
struct incr_code {
    union {
        double doubles[INCR_FORMULA_CONSTANTS];
        float floats[INCR_FORMULA_CONSTANTS];
    } constants; /* in the cells' precision */
    unsigned char bytes[INCR_FORMULA_BYTES];
};

struct incr_formula {
    struct incr_code code;
    size_t cell_bytes;
    int operand_count;
    struct incr_operand {
        int field;
        bool is_previous; /* the field's second copy */
    } operands[INCR_FORMULA_OPERANDS];
};

/* Sets all but `cell_bytes`. Returns NULL, or what is wrong, and then leaves `*text` there. */
const char *incr_formula_parse(struct incr_formula *formula, const struct incr_fields *fields,
                               const char **text);

enum {
    INCR_FORMULA_CELLS = 256 /* that a core evaluates at once */
};

/* Gives the values of up to that many cells along x from `cell`, which has `index` in each operand.
 */
void incr_formula_evaluate(const struct incr_formula *formula, const void *const *operands,
                           int64_t index, const int64_t *cell, int count, double *values);

#ifdef __cplusplus
}
#endif

#endif
