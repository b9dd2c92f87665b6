/* Why one task ran where it did. Under `incr trace` the policy writes these records one after
 * another beside its report, for the `incr` of the same release to read and remove. */
#ifndef INCR_REPORT_DECISION_H
#define INCR_REPORT_DECISION_H

#include <stdint.h>

#define INCR_DECISIONS_SUFFIX ".decisions"

/* Another layout needs another number. */
enum {
    INCR_DECISION_VERSION = 1
};

struct incr_decision {
    double start_us; /* since the first submission */
    float time_us, predicted_us;
    float waited_us; /* by its worker, for its data */
    float slack_us;
    float end_us, rival_us; /* from the decision: its true end, and that expected on the rival */
    uint32_t job;           /* StarPU's number for the task */
    uint16_t codelet, worker;
    uint8_t device;
    int8_t rival;    /* the best other device, or -1 */
    uint8_t reason;  /* an enum incr_reason */
    uint8_t untried; /* the prediction rests on no sample from the device */
    uint32_t version;
};

#endif
