#include "bench/run/results/logs.h"

#include "bench/support/sorter/sorter.h"
#include "common/base/idmap.h"
#include "common/log/writer.h"

enum {
    BATCH_EVENTS = 64,
};

struct gathering {
    struct journal journal;
    struct sorter *sorter;
    uint64_t count;
    bool has_costs;
};

static void gather_event(struct journal *journal, const struct event *event)
{
    struct gathering *gathering = CONTAINER_OF(journal, struct gathering, journal);
    gathering->has_costs |= event->type == EVENT_COST_SET;
    gathering->count++;
    sorter_add(gathering->sorter, event);
}

/* The sort is stable, so this is the order within an instant: servers, then creations and destructions (the
 * main server's part is first), then updates, then assignments. */
static void gather(struct collection *collection, struct gathering *gathering)
{
    static const enum logfile ORDER[] = {LOGFILE_ARCHITECTURE, LOGFILE_STATE, LOGFILE_ALLOCATION};
    for (size_t kind = 0; kind < COUNT_OF(ORDER); kind++)
        for (size_t i = 0; i < collection->parts.count; i++) {
            struct error error;
            if (!saved_part_read_log(collection->parts.items[i], ORDER[kind], &gathering->journal, &error))
                collection_add_problem(collection, PROBLEM_RECORDS, "%s", error.message);
            if (ORDER[kind] == LOGFILE_STATE)
                progress_update(collection->progress, 0.2 * (double)i / (double)collection->parts.count,
                                "reading logs");
        }
}

/* Who exists. The maps are sets. */
struct census {
    nanos time;
    struct idmap clients, servers;
    struct idmap leaving; /* destroyed in this instant, and so still there for its assignments */
};

static bool is_in(const struct idmap *set, uint64_t id)
{
    return idmap_get(set, id) != NO_SLOT;
}

static bool enter(struct idmap *set, uint64_t id)
{
    const bool absent = !is_in(set, id);
    if (absent)
        idmap_put(set, id, 0);
    return absent;
}

static bool leave(struct idmap *set, uint64_t id)
{
    const bool present = is_in(set, id);
    if (present)
        idmap_remove(set, id);
    return present;
}

/* False for an event that cannot happen now. */
static bool census_apply(struct census *census, const struct event *event)
{
    if (event->time != census->time && census->leaving.count)
        idmap_clear(&census->leaving);
    census->time = event->time;
    switch (event->type) {
    case EVENT_CLIENT_CREATE:
        return enter(&census->clients, event->client);
    case EVENT_CLIENT_UPDATE:
        return is_in(&census->clients, event->client);
    case EVENT_CLIENT_DESTROY:
        if (!leave(&census->clients, event->client))
            return false;
        enter(&census->leaving, event->client);
        return true;
    case EVENT_SERVER_CREATE:
        return enter(&census->servers, event->server);
    case EVENT_SERVER_DESTROY:
        return leave(&census->servers, event->server);
    case EVENT_ASSIGN:
        return is_in(&census->servers, event->server) &&
               (is_in(&census->clients, event->client) || is_in(&census->leaving, event->client));
    default:
        return true;
    }
}

/* Clients come in no order, and a large census is not in the cache; this way the waits for it overlap. */
static size_t take_batch(struct sorter *sorter, const struct census *census, struct event batch[BATCH_EVENTS])
{
    size_t count = 0;
    for (const struct event *event = NULL; count < BATCH_EVENTS && (event = sorter_next(sorter));) {
        idmap_prefetch(&census->clients, event->client);
        batch[count++] = *event;
    }
    return count;
}

static uint64_t write_sorted(struct collection *collection, struct gathering *gathering,
                             struct log_writer **writers)
{
    struct census census = {0};
    uint64_t dropped = 0, done = 0;
    if (!gathering->has_costs)
        log_writer_put_costs(writers[LOGFILE_ARCHITECTURE], 0, &DEFAULT_COSTS);
    struct event batch[BATCH_EVENTS];
    for (size_t count = 0; (count = take_batch(gathering->sorter, &census, batch)); done += count) {
        for (const struct event *event = batch; event < batch + count; event++) {
            if (census_apply(&census, event))
                log_writer_put(writers[event_logfile(event)], event);
            else
                dropped++;
            if (event->type == EVENT_SERVER_CREATE && event->server < SERVER_LIMIT)
                collection->served[event->server] = true;
        }
        progress_update(collection->progress, 0.2 + 0.3 * (double)done / (double)gathering->count,
                        "merging logs");
    }
    idmap_clear(&census.clients);
    idmap_clear(&census.servers);
    idmap_clear(&census.leaving);
    return dropped;
}

bool logs_merge(struct collection *collection, uint64_t *dropped, struct error *error)
{
    const char *out = collection->request->out;
    struct log_writer *writers[LOGFILE_KINDS] = {0};
    bool sound = true;
    for (enum logfile kind = 0; kind < LOGFILE_KINDS && sound; kind++) {
        g_autofree char *path = logfile_path(out, kind);
        writers[kind] = log_writer_open(
            path, kind, log_style_for(kind, collection->scenario->log_packets, collection->scenario->sites),
            error);
        sound = writers[kind] != NULL;
    }
    if (sound) {
        struct gathering gathering = {.journal.event = gather_event,
                                      .sorter = sorter_new(sizeof(struct event), SORTER_USUAL_MEMORY, out)};
        gather(collection, &gathering);
        *dropped = write_sorted(collection, &gathering, writers);
        sound = sorter_close(gathering.sorter, error);
    }
    for (enum logfile kind = 0; kind < LOGFILE_KINDS; kind++)
        sound &= log_writer_close(writers[kind], error);
    return sound;
}
