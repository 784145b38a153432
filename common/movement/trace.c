#include "common/movement/trace.h"

#include <inttypes.h>

#include "common/base/idmap.h"
#include "common/base/limits.h"
#include "common/base/order.h"
#include "common/log/reader.h"

struct loader {
    struct trace *trace;
    nanos from, to;
    struct idmap latest_visit; /* by client */
    uint32_t likely_visit;     /* the one after the last event's */
};

static void take_sample(struct loader *loader, struct trace_visit *visit, struct trace_sample sample)
{
    struct trace *trace = loader->trace;
    const struct point at = sample.position;
    bounds_include(&trace->bounds, at);
    const double distance = sqrt(point_distance_squared(visit->latest.position, at));
    if (sample.time > visit->latest.time)
        trace->top_speed =
            fmax(trace->top_speed, distance / nanos_to_seconds(sample.time - visit->latest.time));
    else if (distance > 0)
        trace->has_jumps = true;

    if (loader->from <= loader->to && visit->latest.time <= loader->to) {
        if (sample.time <= loader->from)
            visit->samples.count = 0;
        ARRAY_PUSH(visit->samples) = sample;
    }
    visit->latest = sample;
}

static bool begin_visit(struct loader *loader, struct trace_visit *earlier, const struct event *event,
                        struct error *error)
{
    if (event->client >= AVATAR_ID_LIMIT)
        return error_input(
            error,
            "c%" PRIu64
            " is above c%u, the highest id that can be played; `dve import` numbers clients from c0",
            event->client, AVATAR_ID_LIMIT - 1);
    if (earlier && earlier->leave == NEVER)
        return error_input(error, "c%" PRIu64 " is created again without having been destroyed",
                           event->client);
    struct trace *trace = loader->trace;
    if (trace->visits.count == VISIT_LIMIT)
        return error_input(error, "a trace to be played can create clients at most %d times", VISIT_LIMIT);
    if (earlier && earlier->leave == event->time)
        earlier->last--;
    const struct trace_sample sample = {event->time, event->position};
    idmap_put(&loader->latest_visit, event->client, (uint32_t)trace->visits.count);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has items
    ARRAY_PUSH(trace->visits) = (struct trace_visit){.avatar = (uint32_t)event->client,
                                                     .join = event->time,
                                                     .leave = NEVER,
                                                     .last = NEVER,
                                                     .latest = sample};
    take_sample(loader, &trace->visits.items[trace->visits.count - 1], sample);
    return true;
}

/* Clients mostly report in the order of their joining, and a large table is slow to search. */
static struct trace_visit *find_latest_visit(struct loader *loader, uint64_t client)
{
    struct trace_visit *visits = loader->trace->visits.items;
    uint32_t index = loader->likely_visit;
    if (index >= loader->trace->visits.count || visits[index].avatar != client ||
        visits[index].leave != NEVER)
        index = idmap_get(&loader->latest_visit, client);
    loader->likely_visit = index + 1;
    return index == NO_SLOT ? NULL : &visits[index];
}

static bool take_event(struct loader *loader, const struct event *event, struct error *error)
{
    if (event->type != EVENT_CLIENT_CREATE && event->type != EVENT_CLIENT_UPDATE &&
        event->type != EVENT_CLIENT_DESTROY)
        return true;
    loader->trace->last = event->time;
    struct trace_visit *visit = find_latest_visit(loader, event->client);
    if (event->type == EVENT_CLIENT_CREATE)
        return begin_visit(loader, visit, event, error);
    if (!visit || visit->leave != NEVER)
        return error_input(error, "c%" PRIu64 " %s", event->client,
                           visit ? "has been destroyed" : "has not been created");
    if (event->type == EVENT_CLIENT_UPDATE) {
        take_sample(loader, visit, (struct trace_sample){event->time, event->position});
        return true;
    }
    visit->leave = visit->last = event->time;
    if (visit->leave < loader->from) {
        free(visit->samples.items);
        visit->samples = (__typeof__(visit->samples)){0};
    }
    return true;
}

static bool read_events(struct loader *loader, const char *path, struct error *error)
{
    struct log_reader *reader = log_reader_open(path, LOG_WHOLE, error);
    if (!reader)
        return false;
    struct event event;
    enum read_status status;
    while ((status = log_reader_next(reader, &event, error)) == READ_OK)
        if (!take_event(loader, &event, error)) {
            origin_blame(log_reader_origin(reader), error);
            break;
        }
    log_reader_close(reader);
    return status == READ_END &&
           (loader->trace->visits.count ||
            error_input(error, "%s creates no client, so there is nothing to play", path));
}

struct trace *trace_read(const char *path, nanos from, nanos to, struct error *error)
{
    struct loader loader = {.trace = NEW(struct trace), .from = from, .to = to};
    loader.trace->bounds = EMPTY_BOUNDS;
    const bool is_read = read_events(&loader, path, error);
    idmap_clear(&loader.latest_visit);
    if (!is_read) {
        trace_free(loader.trace);
        return NULL;
    }
    loader.trace->first = loader.trace->visits.items[0].join;
    return loader.trace;
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    for (size_t i = 0; i < trace->visits.count; i++)
        free(trace->visits.items[i].samples.items);
    free(trace->visits.items);
    free(trace);
}

static bool visit_overlaps(const struct trace_visit *visit, nanos from, nanos to)
{
    return visit->join <= visit->last && visit->join <= to && visit->last >= from;
}

void trace_crop(struct trace *trace, nanos from, nanos to)
{
    size_t kept = 0;
    for (size_t i = 0; i < trace->visits.count; i++) {
        struct trace_visit visit = trace->visits.items[i];
        if (!visit_overlaps(&visit, from, to)) {
            free(visit.samples.items);
            continue;
        }
        visit.join = nanos_max(visit.join, from);
        trace->visits.items[kept++] = visit;
    }
    trace->visits.count = kept;
}

static int compare_times(const void *a, const void *b)
{
    return ORDER(*(const nanos *)a, *(const nanos *)b);
}

struct attendance trace_attendance(const struct trace *trace, nanos from, nanos to)
{
    struct attendance attendance = {.busiest = from};
    nanos *joins = memory_new(2 * trace->visits.count, sizeof *joins), *lasts = joins + trace->visits.count;
    size_t count = 0;
    for (size_t i = 0; i < trace->visits.count; i++) {
        const struct trace_visit *visit = &trace->visits.items[i];
        if (!visit_overlaps(visit, from, to))
            continue;
        joins[count] = nanos_max(visit->join, from);
        lasts[count] = nanos_min(visit->last, to);
        attendance.mean += (double)(lasts[count] - joins[count] + 1) / (double)(to - from + 1);
        count++;
    }
    qsort(lasts, count, sizeof *lasts, compare_times);
    for (size_t joined = 1, gone = 0, going = 0, most_staying = 0; joined <= count; joined++) {
        const nanos now = joins[joined - 1];
        while (lasts[gone] < now)
            gone++;
        while (going < count && lasts[going] <= now)
            going++;
        attendance.most = joined - gone > attendance.most ? joined - gone : attendance.most;
        /* A run that starts now would never see those whose last instant it is. */
        if (joined > going + most_staying) {
            most_staying = joined - going;
            attendance.busiest = now;
        }
    }
    free(joins);
    return attendance;
}

void trace_start_path(const struct trace_visit *visit, struct path *path)
{
    path->walk.playback.sample = visit->samples.items;
    path->walk.playback.last = visit->samples.items + visit->samples.count - 1;
}

struct dve_motion trace_locate(struct path *path, nanos time)
{
    const struct trace_sample *from = path->walk.playback.sample;
    while (from != path->walk.playback.last && from[1].time <= time)
        from++;
    path->walk.playback.sample = from;
    if (from == path->walk.playback.last || time < from->time)
        return (struct dve_motion){.position = from->position};
    const struct point step = {from[1].position.x - from->position.x, from[1].position.y - from->position.y};
    const double span = (double)(from[1].time - from->time), share = (double)(time - from->time) / span;
    const double per_second = 1e9 / span;
    return (struct dve_motion){{from->position.x + step.x * share, from->position.y + step.y * share},
                               {step.x * per_second, step.y * per_second}};
}
