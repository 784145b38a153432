#include "bench/run/results/activity.h"

#include <errno.h>
#include <math.h>

#include "common/part/part.h"
#include "common/text/numbers.h"

/* Over less, such as before a last sample at exit, one pass of the loop would read as a busy server. */
#define SHORTEST_CPU_INTERVAL (SAMPLE_INTERVAL / 2)

static const struct {
    const char *name;
    enum counter counter;
} COUNT_COLUMNS[] = {
    {"moves", COUNT_MOVES_IN},
    {"deliveries", COUNT_SERVER_DELIVERIES},
    {"interserver_deliveries", COUNT_CROSS_DELIVERIES},
    {"sync_updates", COUNT_SYNC_UPDATES},
    {"sync_requests", COUNT_SYNC_REQUESTS},
    {"records", COUNT_MESH_RECORDS},
    {"bytes", COUNT_MESH_BYTES},
    {"ack_bytes", COUNT_MESH_ACK_BYTES},
    {"client_bytes", COUNT_CLIENT_BYTES},
    {"shed", COUNT_MOVES_SHED},
};

static void write_header(FILE *series)
{
    fputs("time_s,server,cpu_percent,rss_bytes,avatars,replicas,hold_ms", series);
    for (size_t i = 0; i < COUNT_OF(COUNT_COLUMNS); i++)
        fprintf(series, ",%s", COUNT_COLUMNS[i].name);
    fputs(",busy_percent\n", series);
}

static double cpu_percent_between(const struct sample *from, const struct sample *to)
{
    return 100.0 * (double)(to->usage.cpu - from->usage.cpu) / (double)(to->time - from->time);
}

static bool cpu_is_predicted(const struct collection *collection, const struct saved_part *part)
{
    return part->simulated && collection->scenario->machine && part->final.role == ROLE_SERVER;
}

static bool knows_cpu(const struct collection *collection, const struct saved_part *part)
{
    return !part->simulated || cpu_is_predicted(collection, part);
}

/* Without a machine file a simulated server is busy only with its `work` and what logic charges, and the
 * parts of 0.2.0 did not count the time. */
static bool knows_busy_time(const struct collection *collection, const struct saved_part *part)
{
    return (knows_cpu(collection, part) || collection->scenario->work ||
            (collection->scenario->logic && part->final.measured[COUNT_BUSY_TIME])) &&
           strstr(json_string_value(json_object_get(part->origin, "columns")),
                  COUNTER_NAMES[COUNT_BUSY_TIME]);
}

/* `before` is NULL for a server's first sample. */
static void write_row(FILE *series, const struct collection *collection, const struct saved_part *part,
                      bool knows_busy, const struct sample *before, const struct sample *sample)
{
    const bool simulated = part->simulated, has_cpu = knows_cpu(collection, part);
    char row[(COUNT_OF(COUNT_COLUMNS) + 8) * (NUMBER_TEXT_SIZE + 2)];
    char *out = seconds_write(row, (sample->time + MILLISECOND / 2) / MILLISECOND * MILLISECOND);
    out = stpcpy(unsigned_write(stpcpy(out, ",s"), sample->id), ",");
    if (has_cpu && before && sample->time - before->time >= SHORTEST_CPU_INTERVAL)
        out = number_write(out, round(cpu_percent_between(before, sample) * 100) / 100);
    out = stpcpy(out, ",");
    if (!simulated)
        out = unsigned_write(out, (uint64_t)sample->usage.rss_bytes);
    /* Of another engine's server, nothing more is known: not three gauges, the counts, or its busy time. */
    if (collection->engine) {
        g_autofree char *commas = g_strnfill(3 + COUNT_OF(COUNT_COLUMNS) + 1, ',');
        fprintf(series, "%.*s%s\n", (int)(out - row), row, commas);
        return;
    }
    out = unsigned_write(stpcpy(out, ","), (uint64_t)sample->gauges[GAUGE_AVATARS]);
    out = unsigned_write(stpcpy(out, ","), (uint64_t)sample->gauges[GAUGE_REPLICAS]);
    out = number_write(stpcpy(out, ","), nanos_to_ms(sample->gauges[GAUGE_HOLD]));
    for (size_t i = 0; i < COUNT_OF(COUNT_COLUMNS); i++) {
        const enum counter counter = COUNT_COLUMNS[i].counter;
        out =
            unsigned_write(stpcpy(out, ","), sample->total[counter] - (before ? before->total[counter] : 0));
    }
    *out++ = ',';
    if (knows_busy && before && sample->time - before->time >= SHORTEST_CPU_INTERVAL)
        out = number_write(out, round(fmin(sample_busy_share(before, sample), 1) * 10000) / 100);
    *out++ = '\n';
    fwrite(row, 1, (size_t)(out - row), series);
}

/* Sums over the intervals between samples, each weighed by its nanoseconds within the window. */
struct tally {
    double time, cpu, busy, avatars, hold;
    double cpu_peak_percent;
    int64_t rss_bytes, longest_hold, last_avatars;
    uint64_t earlier_drops, earlier_small_buffer_drops;
    nanos drained; /* when a drained server had handed off its last avatar; else NEVER */
};

static void tally_interval(struct tally *tally, struct window window, const struct sample *before,
                           const struct sample *sample)
{
    const nanos within = nanos_min(sample->time, window.end) - nanos_max(before->time, window.start);
    if (within <= 0)
        return;
    const double cpu_percent = cpu_percent_between(before, sample);
    tally->time += (double)within;
    tally->cpu += cpu_percent / 100 * (double)within;
    tally->busy += sample_busy_share(before, sample) * (double)within;
    tally->avatars += (double)before->gauges[GAUGE_AVATARS] * (double)within;
    tally->hold += (double)sample->gauges[GAUGE_HOLD] * (double)within;
    if (within >= SHORTEST_CPU_INTERVAL)
        tally->cpu_peak_percent = fmax(tally->cpu_peak_percent, cpu_percent);
    tally->rss_bytes = MAX(tally->rss_bytes, sample->usage.rss_bytes);
    tally->last_avatars = before->gauges[GAUGE_AVATARS];
    /* A hold that came and went between two samples shows only as a new record. */
    const bool record = sample->gauges[GAUGE_LONGEST_HOLD] > before->gauges[GAUGE_LONGEST_HOLD];
    tally->longest_hold = MAX(tally->longest_hold, sample->gauges[record ? GAUGE_LONGEST_HOLD : GAUGE_HOLD]);
}

static struct activity conclude(const struct collection *collection, const struct saved_part *part,
                                const struct tally *tally)
{
    /* Samples need not reach the very edges of the window for a daemon to have been there throughout. */
    const struct window window = collection->window;
    const bool came_late = part->sampled.start > window.start + SAMPLE_INTERVAL;
    const bool left_early = part->sampled.end < window.end - 2 * SAMPLE_INTERVAL;
    const struct fault *fault =
        part->final.role == ROLE_SERVER ? collection_fault(collection, part->final.id) : NULL;
    const bool died = fault && fault->began < window.end && fault->began >= part->sampled.start;
    const nanos from = came_late ? part->sampled.start : window.start;
    const nanos to =
        nanos_min(nanos_min(window.end, tally->drained), left_early || died ? part->sampled.end : NEVER);
    const double sampled = tally->time > 0 ? 1 : NAN, used = knows_cpu(collection, part) ? sampled : NAN;
    const double time = tally->time > 0 ? tally->time : NAN;
    return (struct activity){
        .seconds = to > from ? nanos_to_seconds(to - from) : NAN,
        .cpu_seconds = used * tally->cpu / 1e9,
        .cpu_percent = used * 100 * tally->cpu / time,
        .cpu_peak_percent = used * fmax(tally->cpu_peak_percent, 100 * tally->cpu / time),
        .busy_percent = (knows_busy_time(collection, part) ? 100 : NAN) * fmin(tally->busy, time) / time,
        .rss_bytes = part->simulated ? NAN : sampled * (double)tally->rss_bytes,
        .present = {from, nanos_max(from, to)},
        .avatars =
            died || left_early || tally->drained < window.end ? 0 : sampled * (double)tally->last_avatars,
        .mean_avatars = tally->avatars / time,
        .hold_ms = tally->hold / 1e6 / time,
        .longest_hold_ms = sampled * nanos_to_ms(tally->longest_hold),
        .kernel_drops = part->final.total[COUNT_KERNEL_DROPS] - tally->earlier_drops,
        .lacked_buffer = part->final.total[COUNT_SMALL_BUFFER_DROPS] > tally->earlier_small_buffer_drops,
    };
}

static nanos drain_time(const struct scenario *scenario, const struct saved_part *part)
{
    for (size_t i = 0; part->final.role == ROLE_SERVER && i < scenario->action_count; i++)
        if (scenario->actions[i].action == ACTION_DRAIN && scenario->actions[i].server == part->final.id)
            return scenario->actions[i].time;
    return NEVER;
}

static bool survey_part(const struct collection *collection, const struct saved_part *part, FILE *series,
                        struct activity *activity, struct error *error)
{
    struct sample_reader *reader = sample_reader_open(part->folder, part->columns, error);
    if (!reader)
        return false;
    const nanos drain = drain_time(collection->scenario, part);
    struct tally tally = {.drained = NEVER};
    const bool knows_busy = knows_busy_time(collection, part);
    struct sample before;
    const struct sample *sample = NULL;
    for (uint64_t i = 0; i < part->sample_count && (sample = sample_reader_next(reader)); i++) {
        struct sample predicted;
        if (cpu_is_predicted(collection, part)) {
            predicted = *sample;
            predicted.usage.cpu = (nanos)sample->total[COUNT_BUSY_TIME];
            sample = &predicted;
        }
        if (part->final.role == ROLE_SERVER)
            write_row(series, collection, part, knows_busy, i ? &before : NULL, sample);
        /* A drained server lingers for late ACKs, and those idle seconds would thin out its rates. */
        if (i && tally.drained == NEVER)
            tally_interval(&tally, collection->window, &before, sample);
        if (sample->time >= drain && !sample->gauges[GAUGE_AVATARS])
            tally.drained = nanos_min(tally.drained, sample->time);
        if (sample->time <= collection->window.start) {
            tally.earlier_drops = sample->total[COUNT_KERNEL_DROPS];
            tally.earlier_small_buffer_drops = sample->total[COUNT_SMALL_BUFFER_DROPS];
        }
        before = *sample;
    }
    *activity = conclude(collection, part, &tally);
    return sample_reader_close(reader, error);
}

bool activity_survey(struct collection *collection, struct activity *activities, struct error *error)
{
    g_autofree char *path = g_build_filename(collection->request->out, "series.csv", NULL);
    FILE *series = fopen(path, "wxe");
    if (!series)
        return error_failed(error, "cannot create %s: %s", path, g_strerror(errno));
    write_header(series);
    bool read = true;
    for (size_t i = 0; read && i < collection->parts.count; i++)
        read = survey_part(collection, collection->parts.items[i], series, &activities[i], error);
    const bool failed = ferror(series);
    if (fclose(series) || failed)
        return error_failed(error, "cannot write %s: %s", path, g_strerror(errno));
    return read;
}
