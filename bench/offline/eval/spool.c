#include "bench/offline/eval/spool.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/slots.h"

enum {
    BLOCK_EVENTS = 4096,
    MISSING_LIMIT = 1000000, /* each becomes an event, so a mistyped count could take hours */
};

#define FILLING_SHARE 0.15 /* of the time that a whole evaluation takes, roughly */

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
    if (spool->file)
        return true;
    close(descriptor);
    return file_failed(error);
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

struct spool *spool_fill(struct event_source *source, struct watch watch, struct error *error)
{
    struct spool *spool = NEW(struct spool);
    if (open_file(spool, error) && copy_events(spool, source, watch, error) && join_all(spool, error))
        return spool;
    spool_free(spool);
    return NULL;
}

void spool_free(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    free(spool);
}

bool spool_peek(struct spool *spool, const struct spooled_event **event, struct error *error)
{
    *event = spool->dropped < spool->count ? &spool->block[spool->dropped % BLOCK_EVENTS] : NULL;
    return !*event || load_block(spool, spool->dropped / BLOCK_EVENTS, error);
}

void spool_drop(struct spool *spool)
{
    spool->dropped++;
}

nanos spool_end_time(const struct spool *spool)
{
    return spool->end_time;
}

double spool_progress(const struct spool *spool)
{
    return FILLING_SHARE + (1 - FILLING_SHARE) * (double)spool->dropped / (double)MAX(spool->count, 1);
}
