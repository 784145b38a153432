#include "bench/offline/import/waypoints.h"

#include "common/base/order.h"
#include "common/text/numbers.h"
#include "common/text/units.h"

#define LINE_LIMIT 1e9

struct walker {
    const struct sample *first, *at, *last; /* waypoints */
};

struct point waypoints_position(const struct sample *from, const struct sample *to, nanos time)
{
    if (time >= to->time)
        return to->position;
    const double share = (double)(time - from->time) / (double)(to->time - from->time);
    return (struct point){from->position.x + share * (to->position.x - from->position.x),
                          from->position.y + share * (to->position.y - from->position.y)};
}

static int compare_starts(const void *first, const void *second)
{
    const struct sample *a = ((const struct walker *)first)->first,
                        *b = ((const struct walker *)second)->first;
    return ORDER(a->time, b->time) ?: a->client - b->client;
}

/* In the order of their starts. */
static struct walker *make_walkers(const struct recording *trace)
{
    struct walker *walkers = memory_new(trace->ids.entries.count, sizeof *walkers);
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct sample *waypoint = &trace->samples.items[i];
        struct walker *walker = &walkers[waypoint->client];
        if (!walker->first)
            walker->first = walker->at = waypoint;
        walker->last = waypoint;
    }
    qsort(walkers, trace->ids.entries.count, sizeof *walkers, compare_starts);
    return walkers;
}

static void write_walker(struct walker *walker, enum event_type type, nanos time, struct output *output)
{
    while (walker->at < walker->last && walker->at[1].time <= time)
        walker->at++;
    const struct sample *at = walker->at;
    output_put(output, type, time, at->client,
               at < walker->last ? waypoints_position(at, at + 1, time) : at->position);
}

static nanos next_multiple(nanos time, nanos period)
{
    return time - (time % period + period) % period + period;
}

bool waypoints_write(const struct recording *trace, nanos period, struct output *output, struct error *error)
{
    struct import_summary *summary = trace->summary;
    const size_t count = trace->ids.entries.count;
    const double lines = (double)count * ((double)(summary->end - summary->start) / (double)period);
    if (lines > LINE_LIMIT)
        return error_input(error,
                           "the paths last until %s s, which makes %.3g lines, past the limit of %g; pass a "
                           "longer --sample-period",
                           seconds_text(summary->end).text, lines, LINE_LIMIT);
    summary_explain(summary, "sampled", "every %s", units_time_text(period).text);
    summary->peak_clients = count;

    struct walker *walkers = make_walkers(trace);
    size_t started = 0;
    for (nanos time = summary->start; output_continues(output, time);) {
        for (; started < count && walkers[started].first->time <= time; started++)
            write_walker(&walkers[started], EVENT_CLIENT_CREATE, walkers[started].first->time, output);
        for (size_t i = 0; i < started; i++)
            if (walkers[i].first->time < time)
                write_walker(&walkers[i], EVENT_CLIENT_UPDATE, time, output);
        if (time == summary->end)
            break;
        time = nanos_min(next_multiple(time, period), summary->end);
    }
    for (uint32_t client = 0; client < count; client++)
        output_put(output, EVENT_CLIENT_DESTROY, summary->end, client, (struct point){0});
    free(walkers);
    return true;
}
