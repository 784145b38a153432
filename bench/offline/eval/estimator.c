#include "bench/offline/eval/estimator.h"

#include "bench/offline/eval/spool.h"
#include "common/base/agenda.h"
#include "common/text/suggest.h"

static const struct estimator_row {
    const char *name;
    const struct estimator *estimator;
} ESTIMATORS[] = {
    {"none", NULL},
    {"linear", &ESTIMATOR_LINEAR},
};

/* The updates left out between two of a client's lines. */
struct gap {
    struct spooled_event ends;
    uint64_t step; /* the next to be made, from 1 */
};

struct estimated_source {
    struct event_source source;
    const struct estimator *estimator;
    struct spool *spool;
    struct agenda gaps;
};

bool estimator_find(const char *name, const struct estimator **estimator, struct error *error)
{
    const struct estimator_row *row = FIND_ROW(ESTIMATORS, "estimator", name, error);
    *estimator = row ? row->estimator : NULL;
    return row != NULL;
}

static uint64_t gap_steps(const struct gap *gap)
{
    return (uint64_t)gap->ends.next.missing + 1;
}

static void schedule(struct estimated_source *estimated, struct gap *gap)
{
    const nanos start = gap->ends.logged.event.time;
    const __uint128_t span = (uint64_t)(gap->ends.next.time - start);
    agenda_add(&estimated->gaps, start + (nanos)((span * gap->step + gap_steps(gap) / 2) / gap_steps(gap)),
               gap);
}

static void take_estimate(struct estimated_source *estimated, struct logged_event *next)
{
    const nanos time = agenda_next(&estimated->gaps);
    struct gap *gap = agenda_take(&estimated->gaps);
    *next = gap->ends.logged;
    next->event.time = time;
    next->event.type = EVENT_CLIENT_UPDATE;
    next->event.position = estimated->estimator->position(next->event.position, gap->ends.next.position,
                                                          gap->step, gap_steps(gap));
    if (++gap->step < gap_steps(gap))
        schedule(estimated, gap);
    else
        free(gap);
}

static void take_logged(struct estimated_source *estimated, const struct spooled_event *spooled,
                        struct logged_event *next)
{
    *next = spooled->logged;
    if (event_logfile(&next->event) == LOGFILE_STATE)
        next->event.missing = 0;
    if (spooled->next.missing) {
        struct gap *gap = NEW(struct gap);
        *gap = (struct gap){{*next, spooled->next}, 1};
        schedule(estimated, gap);
    }
    spool_drop(estimated->spool);
}

static enum read_status estimated_next(struct event_source *source, struct logged_event *next,
                                       struct error *error)
{
    struct estimated_source *estimated = CONTAINER_OF(source, struct estimated_source, source);
    const struct spooled_event *spooled;
    if (!spool_peek(estimated->spool, &spooled, error))
        return READ_FAILED;
    if (!spooled) {
        next->event.time = spool_end_time(estimated->spool);
        return READ_END;
    }
    /* At equal times the estimate goes first: the logged event may be the end of its gap. */
    if (agenda_next(&estimated->gaps) <= spooled->logged.event.time)
        take_estimate(estimated, next);
    else
        take_logged(estimated, spooled, next);
    return READ_OK;
}

static double estimated_progress(const struct event_source *source)
{
    return spool_progress(CONTAINER_OF(source, struct estimated_source, source)->spool);
}

static void estimated_close(struct event_source *source)
{
    struct estimated_source *estimated = CONTAINER_OF(source, struct estimated_source, source);
    while (agenda_next(&estimated->gaps) != NEVER)
        free(agenda_take(&estimated->gaps));
    agenda_clear(&estimated->gaps);
    spool_free(estimated->spool);
    free(estimated);
}

struct event_source *source_estimated(struct event_source *logged, const struct estimator *estimator,
                                      struct watch watch, struct error *error)
{
    struct spool *spool = spool_fill(logged, watch, error);
    if (!spool)
        return NULL;
    struct estimated_source *estimated = NEW(struct estimated_source);
    *estimated = (struct estimated_source){.source = {estimated_next, estimated_progress, estimated_close},
                                           .estimator = estimator,
                                           .spool = spool};
    return &estimated->source;
}
