#include "scheduler/estimate/sample.h"

#include "scheduler/estimate/constants.h"
#include "scheduler/estimate/forecast.h"

#include <math.h>

/* A coarse clock gives tasks of no length, and one that steps back gives less. */
static const double SHORTEST_TASK_US = 0.05;

/* An epoch ends once the news has grown by one part in this many. */
enum {
    NEWS_PER_EPOCH = 16
};

static void account(struct incr_knowledge *knowledge, const struct incr_sample *sample, int device,
                    struct incr_cell *cell)
{
    const double time_us = fmax(sample->time_us, 0);
    struct incr_usage *usage = &sample->class->codelet->usage[device];
    usage->tasks++;
    usage->probes += sample->probe;
    usage->work += sample->work;
    usage->compute_us += time_us;
    usage->transfer_us += sample->waited_us;
    usage->fetch_us += sample->fetch_us;
    cell->tasks++;
    cell->work += sample->work;
    cell->time_us += time_us;
    cell->sampled_us = usage->sampled_us = sample->end_us;
    knowledge->latest_us = fmax(knowledge->latest_us, sample->end_us);
    knowledge->machine.devices[device].compute_us += time_us;
    knowledge->machine.devices[device].transfer_us += sample->waited_us;
}

static void note_estimate(struct incr_knowledge *knowledge, const struct incr_sample *sample,
                          int device, const struct incr_cell *cell, enum incr_verdict verdict)
{
    struct incr_usage *usage = &sample->class->codelet->usage[device];
    const bool due = sample->end_us - usage->noted_us >= knowledge->journal.interval_us;
    if (!due && !sample->probe)
        return;
    enum incr_note_kind kind = sample->probe ? INCR_NOTE_PROBE : INCR_NOTE_ESTIMATE;
    if (verdict == INCR_SAMPLE_CHANGE)
        kind = INCR_NOTE_CHANGE;
    usage->noted_us = sample->end_us;
    incr_journal_add(&knowledge->journal,
                     (struct incr_note){.at_us = sample->end_us,
                                        .work = sample->work,
                                        .time_us = cell->rate.mean * sample->work,
                                        .uncertainty = incr_average_uncertainty(&cell->rate),
                                        .codelet = sample->class->codelet->index,
                                        .device = device,
                                        .kind = kind});
}

static enum incr_verdict add_rate(struct incr_average *average, double rate, bool retry)
{
    /* There may be no second retry for a long time, so good news is believed at once. */
    if (retry && log(average->mean / rate) > fmax(OUTLIER_MIN_LOG, average->spread)) {
        incr_average_restart(average, rate);
        return INCR_SAMPLE_CHANGE;
    }
    return incr_average_add(average, rate);
}

static void announce(struct incr_epoch *epoch)
{
    if (++epoch->news < epoch->due)
        return;
    epoch->number++;
    epoch->due = epoch->news + epoch->news / NEWS_PER_EPOCH;
}

double incr_sample_learn(struct incr_knowledge *knowledge, const struct incr_sample *sample)
{
    struct incr_worker *worker = &knowledge->machine.workers[sample->worker];
    struct incr_device *device = &knowledge->machine.devices[worker->device];
    struct incr_cell *cell = incr_cell_of(sample->class, worker->device, sample->implementation);
    const double rate = fmax(sample->time_us, SHORTEST_TASK_US) / (sample->work * sample->weight);
    const double ratio = cell->rate.samples ? rate / cell->rate.mean : 0;

    if (!device->accelerator && device->workers > 1 && cell->rate.weight >= WARM_UP_SAMPLES)
        incr_worker_observe(&knowledge->machine, sample->worker, ratio, cell->rate.spread);
    const enum incr_verdict verdict = add_rate(&cell->rate, rate / worker->pace, sample->retry);
    if (cell->rate.samples == 2)
        ++*(verdict == INCR_SAMPLE_EARLY ? &device->warm_ups : &device->steady_starts);
    device->sampled_us = sample->end_us;
    if (verdict == INCR_SAMPLE_CHANGE)
        device->changed_us = sample->end_us;
    account(knowledge, sample, worker->device, cell);
    note_estimate(knowledge, sample, worker->device, cell, verdict);
    const struct incr_forecast *forecast = &sample->class->forecasts[worker->device];
    const bool was_measured = forecast->basis == INCR_BASIS_MEASURED;
    incr_forecast_update(knowledge, sample->class, worker->device);
    const bool believed = !was_measured && forecast->basis == INCR_BASIS_MEASURED;

    /* Borrowed figures are redone as a new one firms up, and ever more rarely afterwards. */
    const uint32_t samples = cell->rate.samples;
    const bool jumped = verdict == INCR_SAMPLE_EARLY || verdict == INCR_SAMPLE_CHANGE;
    knowledge->surprises += jumped || believed || samples == 2;
    if (jumped || believed || (samples & (samples - 1)) == 0) {
        announce(&knowledge->epoch);
        announce(&sample->class->codelet->epoch);
        sample->class->epoch = 0;
    }
    return jumped ? 0 : ratio * sample->weight / worker->pace;
}

void incr_refusal_note(struct incr_knowledge *knowledge, const struct incr_class *class, int device,
                       enum incr_refusal refusal, double now_us)
{
    struct incr_usage *usage = &class->codelet->usage[device];
    /* Every slow device sits out the end of a run. It is left out only if it has just probed. */
    if (usage->refusal == INCR_REFUSAL_NONE && usage->tasks == usage->probes)
        incr_journal_add(&knowledge->journal, (struct incr_note){.at_us = now_us,
                                                                 .codelet = class->codelet->index,
                                                                 .device = device,
                                                                 .kind = INCR_NOTE_LEFT_OUT});
    usage->refusal = refusal;
}

void incr_backlog_note(struct incr_knowledge *knowledge, double since_us, double now_us)
{
    knowledge->backlog_us += fmax(0, now_us - fmax(since_us, knowledge->emptied_us));
    knowledge->emptied_us = now_us;
}
