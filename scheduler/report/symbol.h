/* A name for a codelet that has none, from its kernel. */
#ifndef INCR_REPORT_SYMBOL_H
#define INCR_REPORT_SYMBOL_H

#include "scheduler/report/text.h"

/* The function's name, even a static one's. In a stripped file that is FILE+0xOFFSET, as addr2line
 * takes it. Empty for code that no file holds. */
struct incr_text incr_function_name(const void *function);

#endif
