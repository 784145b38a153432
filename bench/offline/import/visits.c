#include "bench/offline/import/visits.h"

#include <inttypes.h>

#include "common/text/units.h"

enum {
    /* A clock that rounds puts a client in two places now and then. More than this is a misread file. */
    CLASHES_TOLERATED = 10,
    SAMPLES_PER_CLASH = 4,
};

/* Samples that put one client in different places at one time. */
struct clashes {
    uint64_t count;
    struct sample first, second;
};

static bool same_instant(const struct sample *a, const struct sample *b)
{
    return a->time == b->time && a->client == b->client;
}

/* Counts the samples, and takes the position from each that repeats the one before it. */
static struct clashes count_samples(struct recording *trace)
{
    struct clashes clashes = {0};
    const struct sample *previous = NULL;
    for (size_t i = 0; i < trace->samples.count; i++) {
        struct sample *sample = &trace->samples.items[i];
        if (!sample->placed)
            continue;
        if (previous && same_instant(previous, sample) && previous->kind == sample->kind) {
            if (previous->position.x == sample->position.x && previous->position.y == sample->position.y) {
                sample->placed = false;
                trace->summary->duplicates++;
                continue;
            }
            if (!clashes.count++)
                clashes = (struct clashes){1, *previous, *sample};
        }
        summary_add_point(trace->summary, sample->time, sample->position);
        previous = sample;
    }
    return clashes;
}

static bool settle_samples(struct recording *trace, struct error *error)
{
    const struct clashes clashes = count_samples(trace);
    if (!clashes.count)
        return true;
    g_autofree char *finding = g_strdup_printf(
        "%s and %s put '%s' in two places at one time (%" PRIu64 " of %" PRIu64 " samples do so)",
        recording_source(trace, &clashes.first).text, recording_source(trace, &clashes.second).text,
        trace->ids.entries.items[clashes.first.client].name, clashes.count, trace->summary->samples);
    /* With no id column, even a few show that one "client" is several. */
    const uint64_t tolerated = trace->ids_implied ? 0 : CLASHES_TOLERATED;
    if (clashes.count > tolerated && clashes.count * SAMPLES_PER_CLASH > trace->summary->samples)
        return error_input(error,
                           "%s; in a table, choose a finer time or another id with --columns, or one run or "
                           "map with --where",
                           finding);
    summary_warn(trace->summary, "%s; each is kept, in the file's order", finding);
    return true;
}

/* `*latest` is the client's latest sample if it is present, and else NULL. */
static void leave(struct sample **latest)
{
    if (*latest)
        (*latest)->leaves = true;
    *latest = NULL;
}

/* One client's samples of one instant. A logout and a login together leave a present client present. */
static void mark_instant(struct sample *first, struct sample *last, nanos gap, struct sample **latest)
{
    const bool login = first->kind == SAMPLE_LOGIN, logout = last->kind == SAMPLE_LOGOUT;
    const bool present = *latest && first->time - (*latest)->time <= gap;
    if (!present || (login && !logout))
        leave(latest);
    for (struct sample *sample = first; sample <= last; sample++) {
        if (sample->placed) {
            sample->joins = !*latest;
            *latest = sample;
        }
    }
    if (logout && !(login && present))
        leave(latest);
}

static void mark_visits(struct recording *trace, nanos gap, bool all_leave)
{
    struct sample **latest = memory_new(trace->ids.entries.count, sizeof *latest);
    struct sample *end = trace->samples.items + trace->samples.count;
    for (struct sample *first = trace->samples.items, *last; first < end; first = last + 1) {
        for (last = first; last + 1 < end && same_instant(first, last + 1);)
            last++;
        mark_instant(first, last, gap, &latest[first->client]);
    }
    for (size_t client = 0; all_leave && client < trace->ids.entries.count; client++)
        leave(&latest[client]);
    free(latest);
}

static void write_samples(const struct recording *trace, struct output *output)
{
    struct import_summary *summary = trace->summary;
    const struct sample *next = trace->samples.items, *end = next + trace->samples.count;
    uint64_t joins = 0, leaves = 0;
    while (next < end && output_continues(output, next->time)) {
        const struct sample *first = next;
        for (; next < end && next->time == first->time; next++) {
            joins += next->joins;
            if (next->placed)
                output_put(output, next->joins ? EVENT_CLIENT_CREATE : EVENT_CLIENT_UPDATE, next->time,
                           next->client, next->position);
        }
        summary->peak_clients = MAX(summary->peak_clients, joins - leaves);
        for (const struct sample *sample = first; sample < next; sample++) {
            leaves += sample->leaves;
            if (sample->leaves)
                output_put(output, EVENT_CLIENT_DESTROY, sample->time, sample->client, sample->position);
        }
    }
    summary->rejoins = joins - summary->clients;
}

/* Makes a logout of each sighting elsewhere that follows one here, and drops the others. Where clients seem
 * to be here and elsewhere all along, the maps only share ids, and all are dropped. */
static void settle_sightings_elsewhere(struct recording *trace)
{
    g_autofree const struct sample **latest = g_new0(const struct sample *, trace->ids.entries.count);
    uint64_t departures = 0;
    bool any = false;
    for (size_t i = 0; i < trace->samples.count; i++) {
        struct sample *sample = &trace->samples.items[i];
        const struct sample **here = &latest[sample->client];
        *here = sample->placed ? sample : *here;
        any |= sample->kind == SAMPLE_ELSEWHERE;
        if (sample->kind == SAMPLE_ELSEWHERE && *here && (*here)->time < sample->time) {
            sample->leaves = true;
            departures++;
            *here = NULL;
        }
    }
    if (!any)
        return;
    const bool share_ids =
        departures > CLASHES_TOLERATED && departures * SAMPLES_PER_CLASH > trace->summary->samples;
    if (share_ids)
        summary_warn(trace->summary,
                     "clients seem to be on two maps at once, so rows of other maps end no visit");
    size_t kept = 0;
    for (size_t i = 0; i < trace->samples.count; i++) {
        struct sample sample = trace->samples.items[i];
        if (sample.kind == SAMPLE_ELSEWHERE && (share_ids || !sample.leaves))
            continue;
        sample.kind = (sample.kind == SAMPLE_ELSEWHERE ? SAMPLE_LOGOUT : sample.kind) & 3U;
        sample.leaves = false;
        trace->samples.items[kept++] = sample;
    }
    trace->samples.count = kept;
}

/* The default gap suits clients that report about equally often. */
static void warn_of_rare_reporters(const struct recording *trace)
{
    g_autofree int64_t *lone_lead =
        g_new0(int64_t, trace->ids.entries.count); /* lone samples less the others */
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct sample *sample = &trace->samples.items[i];
        if (sample->placed)
            lone_lead[sample->client] += sample->joins && sample->leaves ? 1 : -1;
    }
    for (size_t client = 0; client < trace->ids.entries.count; client++) {
        if (lone_lead[client] > 2) {
            summary_warn(
                trace->summary,
                "'%s' reports so rarely that it leaves after most samples; a longer --gap keeps it present",
                trace->ids.entries.items[client].name);
            return;
        }
    }
}

bool visits_write(struct recording *trace, nanos gap, bool all_stay, struct output *output,
                  struct error *error)
{
    if (!settle_samples(trace, error))
        return false;
    settle_sightings_elsewhere(trace);
    const nanos step = gap ? 0 : recording_usual_step(trace);
    if (step) {
        gap = nanos_min(step, NEVER / STEPS_IN_GAP) * STEPS_IN_GAP;
        summary_explain(trace->summary, "gap", "%s, ten times the usual step", units_time_text(gap).text);
    } else if (!gap) {
        summary_warn(trace->summary,
                     "no client is seen at two times, so nobody moves; is the id column right?");
    }
    mark_visits(trace, gap, !all_stay);
    if (step)
        warn_of_rare_reporters(trace);
    write_samples(trace, output);
    for (uint32_t client = 0; all_stay && client < trace->ids.entries.count; client++)
        output_put(output, EVENT_CLIENT_DESTROY, trace->summary->end, client, (struct point){0});
    return true;
}
