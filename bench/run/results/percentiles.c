#include "bench/run/results/percentiles.h"

#include <math.h>

#include "bench/support/output/sheet.h"
#include "common/scenario/classes.h"
#include "common/text/save.h"

static void add_rows(sheet *cells, const struct scenario *scenario, const char *name,
                     const struct round_trips *trips, const struct view_score *view,
                     const struct player_traffic *traffic)
{
    const double per_client = scenario->bots_per_socket > 1 ? NAN : 1 / RATE_PARTS;
    const struct {
        const struct histogram *histogram;
        double scale;
    } figures[] = {{&trips->asr, 1e-6},
                   {&view->errors, scenario->aoi / ERROR_STEPS_IN_A_RADIUS},
                   {&view->discovery, 1e-6},
                   {&traffic->rates[DOWN_BYTES], per_client},
                   {&traffic->rates[UP_BYTES], per_client}};
    for (int thousandths = 0; thousandths <= 1000; thousandths += thousandths < 990 ? 10 : 1) {
        sheet_row(cells);
        sheet_cell(cells, "%s", name);
        sheet_number(cells, thousandths / 10.0);
        for (size_t i = 0; i < COUNT_OF(figures); i++) {
            nanos value = 0;
            const bool known = histogram_percentile(figures[i].histogram, thousandths / 1000.0, &value);
            sheet_number(cells, known ? (double)value * figures[i].scale : NAN);
        }
    }
}

bool percentiles_write(const struct collection *collection, const struct view_score *views,
                       const struct round_trips *all_trips, struct error *error)
{
    const struct scenario *scenario = collection->scenario;
    g_autofree struct view_score *all = g_new0(struct view_score, 1);
    for (uint32_t i = 0; i <= scenario->class_count; i++)
        view_score_merge(all, &views[i]);
    g_autoptr(sheet) cells = sheet_new(1);
    sheet_cells(cells, (const char *[]){"class", "percentile", "round_trip_ms", "position_error",
                                        "discovery_ms", "down_bytes_per_s", "up_bytes_per_s", NULL});
    add_rows(cells, scenario, "", all_trips, all, &collection->merged->traffic);
    for (uint32_t i = 0; scenario->class_count && i <= scenario->class_count; i++) {
        const struct class_measures *class = measures_class(collection->merged, i);
        add_rows(cells, scenario, class_name(scenario, i), &class->trips, &views[i], &class->traffic);
    }
    g_autofree char *text = sheet_csv(cells);
    return text_save(collection->request->out, "percentiles.csv", text, error);
}
