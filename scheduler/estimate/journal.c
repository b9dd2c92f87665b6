#include "scheduler/estimate/journal.h"

#include <stdbool.h>

/* Convergence is the most telling part of a run, so the first notes are never thinned. */
enum {
    KEPT_NOTES = INCR_JOURNAL_CAPACITY / 8
};
/* After thinning, one series would take this many notes to cover the run so far. */
enum {
    NOTES_PER_SERIES = 128
};

/* Drops every second note of each series. Series are told apart by a small hash, since one that
 * shares its turns with another only loses its notes less evenly. */
static void thin(struct incr_journal *journal)
{
    bool dropped_last[1024] = {false};
    int kept = KEPT_NOTES;
    for (int i = KEPT_NOTES; i < journal->count; i++) {
        const struct incr_note *note = &journal->notes[i];
        bool *dropped =
            &dropped_last[((note->codelet * 33 + note->device) * 4 + note->kind) % 1024];
        *dropped = !*dropped;
        if (!*dropped)
            journal->notes[kept++] = *note;
    }
    journal->interval_us =
        (journal->notes[journal->count - 1].at_us - journal->notes[0].at_us) / NOTES_PER_SERIES;
    journal->count = kept;
}

void incr_journal_add(struct incr_journal *journal, struct incr_note note)
{
    if (journal->count == INCR_JOURNAL_CAPACITY)
        thin(journal);
    journal->notes[journal->count++] = note;
}
