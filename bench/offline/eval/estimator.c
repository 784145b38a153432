#include "bench/offline/eval/estimator.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/agenda.h"
#include "common/base/slots.h"
#include "common/text/suggest.h"

static const struct estimator_row {
    const char *name;
    const struct estimator *estimator;
} ESTIMATORS[] = {
    {"none", NULL},
    {"linear", &ESTIMATOR_LINEAR},
};

bool estimator_find(const char *name, const struct estimator **estimator, struct error *error)
{
    const struct estimator_row *row = FIND_ROW(ESTIMATORS, "estimator", name, error);
    *estimator = row ? row->estimator : NULL;
    return row != NULL;
}

enum {
    BLOCK_EVENTS = 4096,
    MISSING_LIMIT = 1000000, /* each becomes an event, so a mistyped count could take hours */
};

#define FILLING_SHARE 0.15 /* of the time that a whole evaluation takes, roughly */

struct next_update {
    nanos time;
    struct point position;
    uint32_t missing; /* 0 also if there is no next update */
};

struct spooled_event {
    struct logged_event logged;
    struct next_update next;
};

/* A log copied to a temporary file, where each client's line is joined by that client's next update. */
struct spool {
    FILE *file;
    uint64_t count, dropped;
    nanos end_time;
    uint64_t loaded; /* the block that `block` holds */
    struct spooled_event block[BLOCK_EVENTS];
};

/* Each client's next update, for a reader that goes backwards. */
struct future {
    struct slots slots;
    ARRAY(struct next_update) updates;
};

static bool file_failed(struct error *error)
{
    return error_failed(error, "the estimator's temporary file in %s failed: %s; TMPDIR names another folder",
                        g_get_tmp_dir(), strerror(errno));
}

static bool open_file(struct spool *spool, struct error *error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "dve-XXXXXX", NULL);
    const int descriptor = g_mkstemp(path);
    if (descriptor < 0)
        return file_failed(error);
    unlink(path);
    spool->file = fdopen(descriptor, "w+");
    return spool->file || file_failed(error);
}

static size_t block_size(const struct spool *spool)
{
    return (size_t)MIN(spool->count - spool->loaded * BLOCK_EVENTS, BLOCK_EVENTS);
}

static bool seek_block(struct spool *spool)
{
    return !fseeko(spool->file, (off_t)(spool->loaded * sizeof spool->block), SEEK_SET);
}

static bool store_block(struct spool *spool, struct error *error)
{
    const size_t size = block_size(spool);
    return (seek_block(spool) && fwrite(spool->block, sizeof *spool->block, size, spool->file) == size &&
            !fflush(spool->file)) ||
           file_failed(error);
}

static bool load_block(struct spool *spool, uint64_t block, struct error *error)
{
    if (block == spool->loaded)
        return true;
    spool->loaded = block;
    const size_t size = block_size(spool);
    return (seek_block(spool) && fread(spool->block, sizeof *spool->block, size, spool->file) == size) ||
           file_failed(error);
}

/* Leaves the last block in memory only. */
static bool copy_events(struct spool *spool, struct event_source *source, struct watch watch,
                        struct error *error)
{
    struct logged_event logged;
    enum read_status status;
    while ((status = source->next(source, &logged, error)) == READ_OK) {
        if (logged.event.type == EVENT_CLIENT_UPDATE && logged.event.missing > MISSING_LIMIT) {
            error_set(error, STATUS_BAD_INPUT, "an estimator takes MISSING up to %d", MISSING_LIMIT);
            return origin_blame(logged.origin, error);
        }
        if (spool->count && spool->count % BLOCK_EVENTS == 0) {
            if (!store_block(spool, error) ||
                !watch_report(watch, FILLING_SHARE * source->progress(source), error))
                return false;
            spool->loaded++;
        }
        spool->block[spool->count++ % BLOCK_EVENTS] = (struct spooled_event){.logged = logged};
    }
    if (status == READ_END)
        spool->end_time = logged.event.time;
    return status == READ_END;
}

static void join_next(struct future *future, struct spooled_event *spooled)
{
    const struct event *event = &spooled->logged.event;
    if (event_logfile(event) != LOGFILE_STATE)
        return;
    uint32_t slot = slots_find(&future->slots, event->client);
    if (slot < future->updates.count && event->type != EVENT_CLIENT_DESTROY)
        spooled->next = future->updates.items[slot];
    if (event->type != EVENT_CLIENT_UPDATE) {
        if (slot != NO_SLOT)
            slots_release(&future->slots, event->client);
        return;
    }
    if (slot == NO_SLOT)
        slot = slots_take(&future->slots, event->client);
    ARRAY_COVER(future->updates, slot);
    future->updates.items[slot] = (struct next_update){event->time, event->position, event->missing};
}

static bool join_all(struct spool *spool, struct error *error)
{
    struct future future = {0};
    bool fine = true;
    for (uint64_t block = spool->loaded + 1; fine && block--;) {
        fine = load_block(spool, block, error);
        for (size_t i = block_size(spool); fine && i--;)
            join_next(&future, &spool->block[i]);
        fine = fine && store_block(spool, error);
    }
    slots_clear(&future.slots);
    free(future.updates.items);
    return fine;
}

/* The updates left out between two of a client's lines. */
struct gap {
    struct spooled_event ends;
    uint64_t step; /* the next to be made, from 1 */
};

struct estimated_source {
    struct event_source source;
    const struct estimator *estimator;
    struct spool spool;
    struct agenda gaps;
};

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
    estimated->spool.dropped++;
}

static enum read_status estimated_next(struct event_source *source, struct logged_event *next,
                                       struct error *error)
{
    struct estimated_source *estimated = CONTAINER_OF(source, struct estimated_source, source);
    struct spool *spool = &estimated->spool;
    if (spool->dropped == spool->count) {
        next->event.time = spool->end_time;
        return READ_END;
    }
    if (!load_block(spool, spool->dropped / BLOCK_EVENTS, error))
        return READ_FAILED;
    const struct spooled_event *spooled = &spool->block[spool->dropped % BLOCK_EVENTS];
    /* At equal times the estimate goes first: the logged event may be the end of its gap. */
    if (agenda_next(&estimated->gaps) <= spooled->logged.event.time)
        take_estimate(estimated, next);
    else
        take_logged(estimated, spooled, next);
    return READ_OK;
}

static double estimated_progress(const struct event_source *source)
{
    const struct spool *spool = &CONTAINER_OF(source, struct estimated_source, source)->spool;
    return FILLING_SHARE + (1 - FILLING_SHARE) * (double)spool->dropped / (double)MAX(spool->count, 1);
}

static void estimated_close(struct event_source *source)
{
    struct estimated_source *estimated = CONTAINER_OF(source, struct estimated_source, source);
    while (agenda_next(&estimated->gaps) != NEVER)
        free(agenda_take(&estimated->gaps));
    agenda_clear(&estimated->gaps);
    if (estimated->spool.file)
        fclose(estimated->spool.file);
    free(estimated);
}

struct event_source *source_estimated(struct event_source *logged, const struct estimator *estimator,
                                      struct watch watch, struct error *error)
{
    struct estimated_source *estimated = NEW(struct estimated_source);
    estimated->source = (struct event_source){estimated_next, estimated_progress, estimated_close};
    estimated->estimator = estimator;
    struct spool *spool = &estimated->spool;
    if (open_file(spool, error) && copy_events(spool, logged, watch, error) && join_all(spool, error))
        return &estimated->source;
    estimated_close(&estimated->source);
    return NULL;
}
