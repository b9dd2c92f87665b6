/* A bounded timeline of the estimates and of notable moments, for the report. */
#ifndef INCR_ESTIMATE_JOURNAL_H
#define INCR_ESTIMATE_JOURNAL_H

#include <stdint.h>

enum {
    INCR_JOURNAL_CAPACITY = 4096
};

enum incr_note_kind {
    INCR_NOTE_ESTIMATE,
    INCR_NOTE_PROBE,    /* the estimate after a probe */
    INCR_NOTE_CHANGE,   /* the estimate after a detected change of speed */
    INCR_NOTE_LEFT_OUT, /* a device began to decline a codelet; no figures */
};

struct incr_note {
    double at_us;
    float work, time_us, uncertainty;
    uint16_t codelet;
    uint8_t device, kind;
};

/* All zero is an empty journal. */
struct incr_journal {
    int count;
    double interval_us; /* a plain estimate is worth noting this long after the last one */
    struct incr_note notes[INCR_JOURNAL_CAPACITY];
};

/* A full journal first thins itself out evenly, and lengthens its interval. */
void incr_journal_add(struct incr_journal *journal, struct incr_note note);

#endif
