#include "bench/pages/report/timeline.h"

#include "bench/pages/report/figure.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/scenario/classes.h"

enum {
    BIN_LIMIT = 400,
    MARK_LIMIT = 12, /* of actions other than kills */
};

struct bin {
    double seconds[ACTIVITY_MEASURES]; /* covered by samples of each measure */
    double sums[ACTIVITY_MEASURES];
};

struct death {
    char label[24];
    double time;
};

struct timeline {
    double from, to, step;
    size_t bin_count;
    struct bin *bins[SERVER_LIMIT]; /* by server; NULL if it has no sample */
    uint32_t servers[SERVER_LIMIT], server_count;
    bool seen[ACTIVITY_MEASURES]; /* above 0 at some time */
    ARRAY(struct death) deaths;
};

/* A figure being drawn, each of whose points stands for `merged` bins. */
struct drawing {
    const struct timeline *timeline;
    json_t *figure;
    size_t merged;
};

enum blend {
    BLEND_SUM,
    BLEND_MOST,
    BLEND_MEAN,
    BLEND_LEAST,
};

struct timeline *timeline_new(double from, double to, double finest)
{
    struct timeline *timeline = NEW(struct timeline);
    timeline->step = round_step(fmax(finest, (to - from) / BIN_LIMIT));
    timeline->from = from;
    timeline->to = to;
    timeline->bin_count = (size_t)fmax(0, (to - from) / timeline->step + 1e-6);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->server_count; i++)
        free(timeline->bins[timeline->servers[i]]);
    free(timeline->deaths.items);
    free(timeline);
}

void timeline_mark_death(struct timeline *timeline, const char *server, double time)
{
    struct death *death = &ARRAY_PUSH(timeline->deaths);
    death->time = time;
    g_snprintf(death->label, sizeof death->label, "%.12s died", server);
}

static struct bin *bins_of(struct timeline *timeline, uint32_t server)
{
    if (!timeline->bins[server]) {
        timeline->bins[server] = memory_new(timeline->bin_count + 1, sizeof(struct bin));
        size_t at = timeline->server_count++;
        for (; at && timeline->servers[at - 1] > server; at--)
            timeline->servers[at] = timeline->servers[at - 1];
        timeline->servers[at] = server;
    }
    return timeline->bins[server];
}

void timeline_add(struct timeline *timeline, const struct stretch *stretch)
{
    const double first = fmax(0, (stretch->from - timeline->from) / timeline->step);
    const double end = fmin((double)timeline->bin_count, (stretch->to - timeline->from) / timeline->step);
    if (end - first < 1e-6)
        return;
    struct bin *bins = bins_of(timeline, stretch->server);
    for (size_t i = (size_t)first; (double)i < end; i++) {
        const double overlap = (fmin(end, (double)i + 1) - fmax(first, (double)i)) * timeline->step;
        if (overlap < 1e-7)
            continue;
        for (size_t measure = 0; measure < ACTIVITY_MEASURES; measure++) {
            if (isnan(stretch->values[measure]))
                continue;
            bins[i].seconds[measure] += overlap;
            bins[i].sums[measure] += overlap * stretch->values[measure];
        }
    }
    for (size_t measure = 0; measure < ACTIVITY_MEASURES; measure++)
        timeline->seen[measure] |= stretch->values[measure] > 0;
}

/* Over the point that starts at bin `first`. A server that was there for only a sliver of it has none. */
static double value_of(const struct drawing *drawing, const uint32_t *servers, size_t count, size_t first,
                       enum activity_measure measure, enum blend blend)
{
    const double width = (double)drawing->merged * drawing->timeline->step;
    double sum = 0, longest = 0, means = 0, known = 0, most = NAN, least = NAN;
    for (const uint32_t *server = servers; server < servers + count; server++) {
        double own = 0, seconds = 0;
        for (size_t i = first; i < first + drawing->merged; i++) {
            own += drawing->timeline->bins[*server][i].sums[measure];
            seconds += drawing->timeline->bins[*server][i].seconds[measure];
        }
        sum += own;
        if (seconds < width / 4)
            continue;
        longest = fmax(longest, seconds);
        most = fmax(most, own / seconds);
        least = fmin(least, own / seconds);
        means += own / seconds;
        known++;
    }
    if (known == 0)
        return NAN;
    return (double[]){sum / longest, most, means / known, least}[blend];
}

static void add_points(const struct drawing *drawing, json_t *series, const uint32_t *servers, size_t count,
                       enum activity_measure measure, enum blend blend)
{
    const struct timeline *timeline = drawing->timeline;
    const double scale = measure >= ACTIVITY_BYTES ? 1e-3 : 1;
    for (size_t first = 0; first + drawing->merged <= timeline->bin_count; first += drawing->merged)
        series_point(series, timeline->from + (double)(first + drawing->merged) * timeline->step,
                     scale * value_of(drawing, servers, count, first, measure, blend));
}

static void add_blend(const struct drawing *drawing, const char *name, size_t colour,
                      enum activity_measure measure, enum blend blend)
{
    add_points(drawing, figure_series(drawing->figure, name, palette_colour(colour), STROKE_LINE),
               drawing->timeline->servers, drawing->timeline->server_count, measure, blend);
}

static void add_each_server(const struct drawing *drawing, enum activity_measure measure)
{
    const struct timeline *timeline = drawing->timeline;
    if (timeline->server_count > PALETTE_DISTINCT) {
        add_blend(drawing, "most", 3, measure, BLEND_MOST);
        add_blend(drawing, "mean", 0, measure, BLEND_MEAN);
        add_blend(drawing, "least", 2, measure, BLEND_LEAST);
        block_caption(drawing->figure, "Over %u servers; series.csv has each.", timeline->server_count);
        return;
    }
    for (const uint32_t *id = timeline->servers; id < timeline->servers + timeline->server_count; id++) {
        g_autofree char *name = g_strdup_printf("s%u", *id);
        add_points(drawing, figure_series(drawing->figure, name, palette_colour(*id), STROKE_LINE), id, 1,
                   measure, BLEND_MEAN);
    }
}

/* Every death is marked, however many other events there are. Returns how many of those are not. */
static size_t mark_events(json_t *figure, const struct timeline *timeline, const struct scenario *scenario)
{
    if (nanos_to_seconds(scenario->warmup) > timeline->from)
        figure_shade(figure, fmin(nanos_to_seconds(scenario->warmup), timeline->to), "warm-up");
    for (size_t i = 0; i < timeline->deaths.count; i++)
        if (timeline->deaths.items[i].time >= timeline->from)
            figure_alarm(figure, fmin(timeline->deaths.items[i].time, timeline->to),
                         timeline->deaths.items[i].label);
    size_t others = 0;
    for (size_t i = 0; i < scenario->action_count; i++) {
        const struct timed_action *action = &scenario->actions[i];
        const double time = nanos_to_seconds(action->time);
        if (time < timeline->from || time > timeline->to)
            continue;
        g_autofree char *text = timed_action_to_text(action);
        const char *label = action->action == ACTION_CROWD ? "crowd" : strchr(text, ':') + 1;
        if (action->action == ACTION_KILL)
            figure_alarm(figure, time, label);
        else if (others++ < MARK_LIMIT)
            figure_mark(figure, time, label);
    }
    return others - MIN(others, MARK_LIMIT);
}

/* Counts are few in a tenth of a second, so a long enough run has them as means over `smoothing`. */
static struct drawing begin(const struct timeline *timeline, const struct scenario *scenario,
                            struct page *page, struct figure figure, nanos smoothing)
{
    figure.x = (struct axis){"Run time", "s", .min = timeline->from, .max = timeline->to};
    const double seconds = fmin(nanos_to_seconds(smoothing), (timeline->to - timeline->from) / 10);
    const struct drawing drawing = {timeline, page_figure(page, &figure),
                                    (size_t)fmax(1, seconds / timeline->step + 1e-6)};
    const size_t unmarked = mark_events(drawing.figure, timeline, scenario);
    block_caption(drawing.figure, "Means over %g s.", (double)drawing.merged * timeline->step);
    if (unmarked)
        block_caption(drawing.figure, "Not marked: %s.",
                      readable_count((double)unmarked, "later event").text);
    return drawing;
}

static void draw_load(const struct timeline *timeline, const struct scenario *scenario, bool is_predicted,
                      struct page *page)
{
    page_section(page, "Load over time");
    const nanos all_move = nanos_max(SECOND, scenario_extremes(scenario).mean_period);
    struct drawing drawing;
    if (timeline->seen[ACTIVITY_CPU]) {
        drawing = begin(timeline, scenario, page,
                        (struct figure){"cpu", "CPU of each server",
                                        .y = {is_predicted ? "Predicted CPU" : "CPU", "% of one core"}},
                        0);
        add_each_server(&drawing, ACTIVITY_CPU);
    }
    if (timeline->seen[ACTIVITY_BUSY]) {
        drawing =
            begin(timeline, scenario, page,
                  (struct figure){"busy", "How busy each server was",
                                  .y = {"Busy", is_predicted ? "% of the time, predicted" : "% of the time"}},
                  0);
        add_each_server(&drawing, ACTIVITY_BUSY);
    }
    drawing = begin(timeline, scenario, page,
                    (struct figure){"avatars", "Avatars on each server", .y = {"Avatars"}}, 0);
    add_each_server(&drawing, ACTIVITY_AVATARS);
    if (!scenario->capacity.last) {
        json_t *capacity = figure_series(drawing.figure, "capacity", COLOUR_NEUTRAL, STROKE_DASHED);
        series_point(capacity, timeline->from, capacity_of(&scenario->capacity, 0));
        series_point(capacity, timeline->to, capacity_of(&scenario->capacity, 0));
    }
    const bool has_snapshots = scenario->replication == REPLICATION_SNAPSHOT;
    drawing = begin(timeline, scenario, page,
                    (struct figure){"deliveries",
                                    has_snapshots ? "Updates by each server" : "Deliveries by each server",
                                    .y = {has_snapshots ? "Updates" : "Deliveries", "per s"}},
                    all_move);
    add_each_server(&drawing, ACTIVITY_DELIVERIES);
    if (!timeline->seen[ACTIVITY_CPU] && !timeline->seen[ACTIVITY_SHED])
        return;
    drawing = begin(timeline, scenario, page,
                    (struct figure){"moves", "Work of all servers", .y = {"Rate", "per s"}}, all_move);
    add_blend(&drawing, has_snapshots ? "updates" : "deliveries", 0, ACTIVITY_DELIVERIES, BLEND_SUM);
    if (!has_snapshots)
        add_blend(&drawing, "across servers", 1, ACTIVITY_CROSS_DELIVERIES, BLEND_SUM);
    add_blend(&drawing, "moves taken", 2, ACTIVITY_MOVES, BLEND_SUM);
    add_blend(&drawing, "moves shed", 3, ACTIVITY_SHED, BLEND_SUM);
}

static void draw_traffic(const struct timeline *timeline, const struct scenario *scenario, struct page *page)
{
    page_section(page, "Traffic between servers");
    struct drawing drawing = begin(
        timeline, scenario, page, (struct figure){"sync", "Sync traffic", .y = {"Records", "per s"}}, SECOND);
    add_blend(&drawing, "all records", 0, ACTIVITY_RECORDS, BLEND_SUM);
    add_blend(&drawing, "sync updates", 1, ACTIVITY_SYNC_UPDATES, BLEND_SUM);
    if (timeline->seen[ACTIVITY_SYNC_REQUESTS])
        add_points(&drawing, figure_series(drawing.figure, "sync requests", palette_colour(2), STROKE_DASHED),
                   timeline->servers, timeline->server_count, ACTIVITY_SYNC_REQUESTS, BLEND_SUM);
    block_caption(drawing.figure, "All records include forwarded moves and interest deltas.");
    drawing = begin(timeline, scenario, page,
                    (struct figure){"bytes", "Bytes between servers", .y = {"Sent", "kB/s"}}, SECOND);
    add_blend(&drawing, "records", 0, ACTIVITY_BYTES, BLEND_SUM);
    if (timeline->seen[ACTIVITY_ACK_BYTES])
        add_blend(&drawing, "ACKs", 4, ACTIVITY_ACK_BYTES, BLEND_SUM);
}

void timeline_draw(const struct timeline *timeline, const struct scenario *scenario, bool is_predicted,
                   struct page *page)
{
    if (!timeline->server_count)
        return;
    draw_load(timeline, scenario, is_predicted, page);
    if (timeline->seen[ACTIVITY_RECORDS])
        draw_traffic(timeline, scenario, page);
}
