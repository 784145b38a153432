/* What is particular to the page of a run that a driver played into another engine. */
#include "bench/pages/report/columns.h"
#include "bench/pages/report/figure.h"
#include "bench/pages/report/origin.h"
#include "bench/pages/report/run.h"

enum {
    MOST_POINTS = 600,
};

struct usage_curves {
    json_t *cpu, *memory;
    double step, next, end; /* seconds */
    double sum, count;      /* of CPU figures since the last point */
};

static void take_row(void *context, const double *values)
{
    struct usage_curves *curves = context;
    const double time = values[0], cpu = values[1], bytes = values[2];
    if (isnan(cpu) || time > curves->end)
        return;
    curves->sum += cpu;
    curves->count++;
    if (time < curves->next)
        return;
    series_point(curves->cpu, time, curves->sum / curves->count);
    series_point(curves->memory, time, bytes / 1e6);
    curves->sum = curves->count = 0;
    curves->next = time + curves->step;
}

static json_t *add_curve(struct page *page, struct figure figure, const json_t *summary)
{
    figure.x = (struct axis){"Run time", "s", .min = 0, .max = field_number(summary, "window.end_s")};
    json_t *chart = page_figure(page, &figure);
    if (field_number(summary, "window.start_s") > 0)
        figure_shade(chart, field_number(summary, "window.start_s"), "warm-up");
    block_caption(chart, "With all its child processes.");
    return figure_series(chart, "target", palette_colour(0), STROKE_LINE);
}

bool run_engine_usage(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    if (!json_is_number(field_at(json_array_get(field_at(summary, "servers"), 0), "cpu_percent")))
        return true;
    page_section(page, "The target over time");
    const double end = field_number(summary, "window.end_s");
    struct usage_curves curves = {.step = end / MOST_POINTS, .end = end};
    curves.cpu = add_curve(page, (struct figure){"cpu", "CPU", .y = {"CPU", "% of one core"}}, summary);
    curves.memory = add_curve(page, (struct figure){"memory", "Memory", .y = {"Resident", "MB"}}, summary);
    return columns_read(folder, "series.csv", (const char *[]){"time_s", "cpu_percent", "rss_bytes", NULL},
                        take_row, &curves, error);
}

void run_engine_heading(struct page *page, const struct scenario *scenario)
{
    page_title(page, "Live run", "%s in another engine", readable_count(scenario->avatars, "avatar").text);
    g_autofree char *settings = scenario_to_text(scenario);
    json_auto_t *skipped = json_pack("{sn sn sn sn sn sn sn sn sn}", "avatars", "servers", "replication",
                                     "budget", "sync", "alloc", "work", "transport", "bots-per-socket");
    page_setting_tags(page, settings, skipped);
}
