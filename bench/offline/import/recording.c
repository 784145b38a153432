#include "bench/offline/import/recording.h"

#include <math.h>

#include "common/text/format.h"
#include "common/text/numbers.h"

enum {
    DIGIT_BITS = 11,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    KIND_BITS = 2,
};

/* Packs what samples are sorted by into as few bits as this trace needs. */
struct sort_key {
    nanos start;
    uint64_t time_mask;
    unsigned time_shift, client_bits, bits;
};

void recording_init(struct recording *trace, struct import_summary *summary)
{
    *summary = (struct import_summary){.start = NEVER,
                                       .end = -NEVER,
                                       .bounds = EMPTY_BOUNDS,
                                       .understood = g_ptr_array_new_with_free_func(g_free),
                                       .warnings = g_ptr_array_new_with_free_func(g_free)};
    *trace = (struct recording){.summary = summary};
    ids_init(&trace->ids);
}

void recording_free(struct recording *trace)
{
    free(trace->samples.items);
    free(trace->files.items);
    ids_free(&trace->ids);
}

struct source_text recording_source(const struct recording *trace, const struct sample *sample)
{
    const struct source_file *file = &trace->files.items[trace->files.count - 1];
    while (file->lines_before >= sample->line && file > trace->files.items)
        file--;
    struct source_text source;
    g_snprintf(source.text, sizeof source.text, "line %u%s%s", sample->line - file->lines_before,
               trace->files.count > 1 ? " of " : "", trace->files.count > 1 ? file->path : "");
    return source;
}

bool recording_blame(const struct recording *trace, struct error *error)
{
    return error_context(error, "%s%s", trace->files.items[0].path,
                         trace->files.count > 1 ? " and the other files" : "");
}

/* Unlike ARRAY_PUSH, realloc moves an array this large without copying it. */
static bool grow(struct recording *trace, struct error *error)
{
    const size_t count = trace->samples.count, capacity = MIN(2 * count + 1, SAMPLE_LIMIT);
    if (count == SAMPLE_LIMIT)
        return error_input(error, "the trace is past the limit of %d samples", SAMPLE_LIMIT);
    struct sample *items = reallocarray(trace->samples.items, capacity, sizeof *items);
    if (!items)
        return error_failed(error, "out of memory after %zu samples", count);
    trace->samples.items = items;
    trace->samples.capacity = capacity;
    return true;
}

bool recording_add(struct recording *trace, const char *id, struct sample sample, struct error *error)
{
    uint32_t client;
    if (trace->samples.count == trace->samples.capacity && !grow(trace, error))
        return false;
    if (!ids_find(&trace->ids, id, &client, error))
        return false;
    trace->ids.entries.items[client].placed |= sample.placed;
    sample.line = trace->line;
    sample.client = client & CLIENT_MASK;
    trace->samples.items[trace->samples.count++] = sample;
    return true;
}

static void renumber_clients(struct recording *trace)
{
    uint32_t *numbers = ids_sort(&trace->ids);
    size_t kept = 0;
    for (size_t i = 0; i < trace->samples.count; i++) {
        struct sample sample = trace->samples.items[i];
        if (numbers[sample.client] == NO_CLIENT)
            continue;
        sample.client = numbers[sample.client] & CLIENT_MASK;
        trace->samples.items[kept++] = sample;
    }
    trace->samples.count = kept;
    free(numbers);
}

static struct sort_key plan_key(const struct recording *trace, enum recording_order order)
{
    struct sort_key key = {.start = NEVER,
                           .client_bits = g_bit_storage(trace->ids.entries.count) + KIND_BITS};
    for (size_t i = 0; i < trace->samples.count; i++)
        key.start = nanos_min(key.start, trace->samples.items[i].time);
    for (size_t i = 0; order == BY_TIME && i < trace->samples.count; i++)
        key.time_mask |= (uint64_t)(trace->samples.items[i].time - key.start);
    key.bits = key.client_bits;
    if (key.time_mask) {
        key.time_shift = (unsigned)__builtin_ctzll(key.time_mask);
        key.bits += 64 - (unsigned)__builtin_clzll(key.time_mask) - key.time_shift;
    }
    return key;
}

static size_t key_digit(struct sort_key key, const struct sample *sample, unsigned shift)
{
    const __uint128_t time = ((uint64_t)(sample->time - key.start) & key.time_mask) >> key.time_shift;
    const uint32_t client = (uint32_t)sample->client << KIND_BITS | sample->kind;
    return (size_t)((time << key.client_bits | client) >> shift) % DIGIT_VALUES;
}

static void radix_sort(struct recording *trace, struct sort_key key)
{
    const size_t count = trace->samples.count;
    struct sample *from = trace->samples.items, *to = memory_new(count, sizeof *to);
    for (unsigned shift = 0; shift < key.bits; shift += DIGIT_BITS) {
        size_t starts[DIGIT_VALUES + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[key_digit(key, &from[i], shift) + 1]++;
        for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[key_digit(key, &from[i], shift)]++] = from[i];
        struct sample *sorted = to;
        to = from;
        from = sorted;
    }
    free(to);
    trace->samples.items = from;
    trace->samples.capacity = count;
}

bool recording_sort(struct recording *trace, enum recording_order order, struct error *error)
{
    renumber_clients(trace);
    if (!trace->samples.count)
        return error_input(error, "no line has a position, so there is nothing to import");
    trace->summary->clients = trace->ids.entries.count;
    radix_sort(trace, plan_key(trace, order));
    return true;
}

/* The lower median, found a byte at a time from the top. It overwrites the values, which are not negative. */
static nanos median(nanos *values, size_t count)
{
    size_t rank = (count - 1) / 2;
    for (int shift = 56; shift >= 0; shift -= 8) {
        size_t counts[256] = {0}, kept = 0;
        for (size_t i = 0; i < count; i++)
            counts[values[i] >> shift & 0xff]++;
        nanos byte = 0;
        for (; rank >= counts[byte]; byte++)
            rank -= counts[byte];
        for (size_t i = 0; i < count; i++)
            if ((values[i] >> shift & 0xff) == byte)
                values[kept++] = values[i];
        count = kept;
    }
    return values[0];
}

nanos recording_usual_step(const struct recording *trace)
{
    nanos *latest = memory_new(trace->ids.entries.count, sizeof *latest);
    nanos *steps = memory_new(trace->samples.count, sizeof *steps);
    size_t count = 0;
    for (size_t client = 0; client < trace->ids.entries.count; client++)
        latest[client] = NEVER;
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct sample *sample = &trace->samples.items[i];
        if (!sample->placed)
            continue;
        if (sample->time > latest[sample->client])
            steps[count++] = sample->time - latest[sample->client];
        latest[sample->client] = sample->time;
    }
    const nanos step = count ? median(steps, count) : 0;
    free(latest);
    free(steps);
    return step;
}

struct travel recording_travel(const struct recording *trace)
{
    struct travel travel = {0};
    g_autofree const struct sample **latest = g_new0(const struct sample *, trace->ids.entries.count);
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct sample *sample = &trace->samples.items[i], *before = latest[sample->client];
        if (!sample->placed)
            continue;
        latest[sample->client] = sample;
        if (!before)
            continue;
        travel.steps++;
        travel.reversals += sample->time < before->time || sample->line < before->line;
        travel.distance += sqrt(point_distance_squared(before->position, sample->position));
    }
    return travel;
}

static bool parse_coordinate(const char *axis, const char *text, double *value, struct error *error)
{
    if (!number_parse(text, value))
        return error_input(error, "%s is '%.60s', which is not a number", axis, text);
    return fabs(*value) <= COORDINATE_LIMIT ||
           error_input(error, "%s is %.60s, beyond the limit of %g", axis, text, COORDINATE_LIMIT);
}

bool recording_parse_position(const char *x, const char *y, struct point *position, struct error *error)
{
    return parse_coordinate("x", x, &position->x, error) && parse_coordinate("y", y, &position->y, error);
}

bool recording_parse_time(const char *text, nanos *time, struct error *error)
{
    return seconds_parse(text, time) ||
           error_input(error, "the time '%.60s' is not a number of seconds within %s of 0", text,
                       seconds_text(TIME_LIMIT).text);
}

void import_summary_free(struct import_summary *summary)
{
    g_ptr_array_unref(summary->understood);
    g_ptr_array_unref(summary->warnings);
}

void summary_add_point(struct import_summary *summary, nanos time, struct point position)
{
    summary->samples++;
    summary->start = nanos_min(summary->start, time);
    summary->end = nanos_max(summary->end, time);
    bounds_include(&summary->bounds, position);
}

void summary_explain(struct import_summary *summary, const char *label, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    g_ptr_array_add(summary->understood, g_strdup(label));
    g_ptr_array_add(summary->understood, g_steal_pointer(&text));
}

void summary_warn(struct import_summary *summary, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    g_ptr_array_add(summary->warnings, g_steal_pointer(&text));
}
