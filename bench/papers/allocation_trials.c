#include "bench/papers/allocation_trials.h"

#include <glib.h>

#include "common/base/memory.h"
#include "common/part/report.h"

json_t *trials_name(const struct trials *trials, size_t strategy)
{
    return json_text(trials->strategies[strategy]);
}

const struct curves *trials_curves(const struct trials *trials, enum station_set_name stations,
                                   uint32_t clients, uint32_t load, size_t strategy)
{
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        if (trial->curves && trial->stations == stations && trial->clients == clients && trial->load == load)
            return &trial->curves[strategy];
    return NULL;
}

/* Of avoidable costs, none of which is 0: first assignments cost something. */
static double geometric_mean_ratio(const struct trials *trials, size_t strategy, size_t other)
{
    double sum = 0;
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        sum += log(trial->results[strategy].cost.avoidable / trial->results[other].cost.avoidable);
    return exp(sum / (double)trials->count);
}

static json_t *rank(const struct trials *trials, size_t strategy)
{
    json_int_t cheapest = 0, wasteful = 0, migrations = 0;
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        const struct eval_result *result = &trial->results[strategy];
        bool beaten = false;
        for (size_t other = 0; other < trials->strategy_count; other++)
            beaten |= trial->results[other].cost.avoidable < result->cost.avoidable;
        cheapest += !beaten;
        /* What is left of the avoidable cost is overfull clients for whom there was room. */
        wasteful +=
            result->cost.avoidable - result->cost.assign - (double)result->interserver_deliveries > 0.5;
        migrations += (json_int_t)result->migrations;
    }
    json_t *ratios = json_object();
    for (size_t other = 0; other < trials->strategy_count; other++) {
        json_auto_t *name = trials_name(trials, other);
        json_object_set_new(ratios, json_string_value(name),
                            json_real(geometric_mean_ratio(trials, strategy, other)));
    }
    return json_pack("{so so sI sI sI}", "name", trials_name(trials, strategy), "avoidable_ratio", ratios,
                     "cheapest_in", cheapest, "overfull_with_room_in", wasteful, "migrations", migrations);
}

json_t *trials_ranking(const struct trials *trials)
{
    json_t *ranking = json_array();
    for (size_t strategy = 0; strategy < trials->strategy_count; strategy++)
        json_array_append_new(ranking, rank(trials, strategy));
    return ranking;
}

static const struct figure {
    int number;
    const char *title;
    bool shows_cost; /* else the overfull share */
    bool stations[STATION_SETS];
    uint32_t clients[3];
    uint32_t load; /* 0 for all */
} FIGURES[] = {
    {4, "Total cost, 500 clients at load 24", true, {[CITY] = true, [WELLS50] = true}, {500}, 24},
    {5, "Overfull clients, city, 100 clients", false, {[CITY] = true}, {100}, 0},
    {6, "Overfull clients, city", false, {[CITY] = true}, {100, 500, 2000}, 0},
    {7, "Overfull clients, wells50", false, {[WELLS50] = true}, {100, 500, 2000}, 0},
};

static bool shows(const struct figure *figure, const struct trial *trial)
{
    bool has_clients = false;
    for (size_t i = 0; i < COUNT_OF(figure->clients); i++)
        has_clients |= figure->clients[i] == trial->clients;
    return has_clients && trial->curves && figure->stations[trial->stations] &&
           (!figure->load || figure->load == trial->load);
}

static json_t *series_json(const struct figure *figure, const struct trials *trials,
                           const struct trial *trial, size_t strategy)
{
    const struct curves *curves = &trial->curves[strategy];
    json_t *values = json_array();
    for (size_t i = 0; i < PAPER_SAMPLES; i++)
        json_array_append_new(
            values, json_real(figure->shows_cost ? curves->total_cost[i] : curves->overfull_percent[i]));
    return json_pack("{ss si si so so}", "stations", STATION_SET_NAMES[trial->stations], "clients",
                     (int)trial->clients, "load", (int)trial->load, "alloc", trials_name(trials, strategy),
                     "values", values);
}

json_t *trials_figures(const struct trials *trials)
{
    json_t *figures = json_array();
    for (const struct figure *figure = FIGURES; figure < FIGURES + COUNT_OF(FIGURES); figure++) {
        json_t *series = json_array();
        for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
            for (size_t i = figure->shows_cost ? RANDOM : CELLULAR;
                 shows(figure, trial) && i < trials->strategy_count; i++)
                json_array_append_new(series, series_json(figure, trials, trial, i));
        json_array_append_new(figures,
                              json_pack("{si ss ss si so}", "figure", figure->number, "title", figure->title,
                                        "measure", figure->shows_cost ? "total_cost" : "overfull_percent",
                                        "step_s", PAPER_SAMPLE_SECONDS, "series", series));
    }
    return figures;
}
