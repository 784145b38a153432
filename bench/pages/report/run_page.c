#include "bench/pages/replay/replay.h"
#include "bench/pages/report/arena.h"
#include "bench/pages/report/columns.h"
#include "bench/pages/report/kinds.h"
#include "bench/pages/report/run.h"
#include "bench/pages/report/timeline.h"
#include "bench/support/output/folder.h"
#include "common/base/limits.h"
#include "common/text/numbers.h"

#define SERIES_STEP 0.1 /* seconds */

/* The measures, in their order, and then where each row belongs. */
static const char *const SERIES_COLUMNS[] = {
    "cpu_percent",  "?busy_percent", "avatars", "moves", "shed",      "deliveries", "interserver_deliveries",
    "sync_updates", "sync_requests", "records", "bytes", "ack_bytes", "time_s",     "server",
    NULL,
};

struct series_reader {
    struct timeline *timeline;
    double server, time; /* of the previous row */
};

static void take_row(void *context, const double *values)
{
    struct series_reader *reader = context;
    const double time = values[ACTIVITY_MEASURES], server = values[ACTIVITY_MEASURES + 1];
    if (server == reader->server && time > reader->time && server >= 0 && server < SERVER_LIMIT) {
        struct stretch stretch = {(uint32_t)server, reader->time, time};
        for (size_t i = 0; i < ACTIVITY_MEASURES; i++)
            stretch.values[i] = i < ACTIVITY_FIRST_RATE ? values[i] : values[i] / (time - reader->time);
        timeline_add(reader->timeline, &stretch);
    }
    reader->server = server;
    reader->time = time;
}

static bool add_timeline(struct page *page, const json_t *summary, const struct scenario *scenario,
                         double end, const char *folder, struct error *error)
{
    struct series_reader reader = {timeline_new(0, end, SERIES_STEP), NAN, NAN};
    const bool read = columns_read(folder, "series.csv", SERIES_COLUMNS, take_row, &reader, error);
    for_each_item (fault, field_at(summary, "faults"))
        if (!field_is_true(fault, "planned"))
            timeline_mark_death(reader.timeline, field_string(fault, "server", ""),
                                field_number(fault, "time_s"));
    if (read)
        timeline_draw(reader.timeline, scenario, field_at(summary, "machine") != NULL, page);
    timeline_free(reader.timeline);
    return read;
}

/* Logfiles are what people delete to save space, so the page does without them. */
static bool add_replay(struct page *page, const json_t *summary, const struct scenario *scenario, double end,
                       const char *folder, struct error *error)
{
    struct error missing;
    const struct replay_request request = {
        .scene = run_scene_settings(scenario),
        .source = source_from_paths(&folder, 1, (1u << LOGFILE_KINDS) - 1, &missing),
        .servers = (double)json_array_size(field_at(summary, "servers")),
        .to = llround(end * 1e9),
    };
    json_auto_t *replay = request.source ? replay_film(&request, &missing) : NULL;
    source_close(request.source);
    if (!replay) {
        page_remark(page, TONE_PLAIN, "There is no arena replay: %s", missing.message);
        return true;
    }
    page_section(page, "Arena");
    json_t *arena = page_replay(page, replay);
    page_replay_stills(page, replay);
    return run_pictures(arena, scenario, folder, error);
}

bool run_page(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    struct scenario *scenario = folder_read_scenario(folder, error);
    if (!scenario)
        return false;
    const double end = fmin(fmax(field_number(summary, "window.end_s"), 0), nanos_to_seconds(TIME_LIMIT));
    const bool is_driven = field_at(summary, "engine");
    if (is_driven)
        run_engine_heading(page, scenario);
    else
        run_heading(page,
                    field_at(summary, "machine")          ? "Simulated run, with CPU predicted"
                    : field_is_true(summary, "simulated") ? "Simulated run"
                                                          : "Live run",
                    scenario);
    run_overview(page, summary);
    const bool filled = (end <= 0 || add_replay(page, summary, scenario, end, folder, error)) &&
                        (is_driven || run_latency(page, summary, folder, error)) &&
                        run_players(page, summary, scenario, folder, error) &&
                        run_sites(page, summary, folder, error) &&
                        (is_driven ? run_engine_usage(page, summary, folder, error)
                                   : add_timeline(page, summary, scenario, end, folder, error));
    if (filled)
        run_details(page, summary, scenario);
    scenario_free(scenario);
    return filled;
}
