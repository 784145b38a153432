/* The claims of the paper's section 4, each with the test that decides whether it reproduces. */
#include <glib.h>

#include "bench/papers/allocation_trials.h"
#include "common/base/memory.h"

enum {
    END = PAPER_SAMPLES - 1,
    MINUTE = 60 / PAPER_SAMPLE_SECONDS,
    STRETCH = 3, /* samples over which a rate or a level is taken */
    FULLEST = 36,
};

/* Each says what it measured and by what rule it judged, and returns the verdict. */
typedef bool finding_test(const struct trials *trials, enum station_set_name stations, GString *measured);

static const struct curves *figure4(const struct trials *trials, enum station_set_name stations,
                                    size_t strategy)
{
    return trials_curves(trials, stations, 500, 24, strategy);
}

static bool cellular_is_cheaper(const struct trials *trials, enum station_set_name stations,
                                GString *measured)
{
    const double ratio = figure4(trials, stations, CELLULAR)->total_cost[END] /
                         figure4(trials, stations, RANDOM)->total_cost[END];
    g_string_printf(measured, "cellular costs %.2f of random", ratio);
    return ratio < 1;
}

/* The cost of the last stretch over that of the one from `start`. */
static double speed_up(const struct curves *curves, size_t start)
{
    const double *total = curves->total_cost;
    return (total[END] - total[END - STRETCH]) / (total[start + STRETCH] - total[start]);
}

static bool costs_accelerate(const struct trials *trials, enum station_set_name stations, GString *measured)
{
    const double random = speed_up(figure4(trials, stations, RANDOM), 0);
    const double cellular = speed_up(figure4(trials, stations, CELLULAR), 0);
    g_string_printf(
        measured,
        "the last 30 s cost %.2f (random) and %.2f (cellular) times the first; to reproduce: over 1.1",
        random, cellular);
    return random > 1.1 && cellular > 1.1;
}

static bool costs_turn_linear(const struct trials *trials, enum station_set_name stations, GString *measured)
{
    const double random = speed_up(figure4(trials, stations, RANDOM), MINUTE);
    const double cellular = speed_up(figure4(trials, stations, CELLULAR), MINUTE);
    g_string_printf(measured,
                    "the last 30 s cost %.2f (random) and %.2f (cellular) times those from 60 s; to "
                    "reproduce: 0.9 to 1.1",
                    random, cellular);
    return fabs(random - 1) <= 0.1 && fabs(cellular - 1) <= 0.1;
}

static bool costs_less_than_city(const struct trials *trials, enum station_set_name stations,
                                 GString *measured)
{
    const double random =
        figure4(trials, stations, RANDOM)->total_cost[END] / figure4(trials, CITY, RANDOM)->total_cost[END];
    const double cellular = figure4(trials, stations, CELLULAR)->total_cost[END] /
                            figure4(trials, CITY, CELLULAR)->total_cost[END];
    g_string_printf(measured, "%.2f (random) and %.2f (cellular) of city's cost; to reproduce: under 0.75",
                    random, cellular);
    return random < 0.75 && cellular < 0.75;
}

static bool cellular_always_wins(const struct trials *trials, enum station_set_name stations,
                                 GString *measured)
{
    (void)stations;
    size_t on_cost = 0, on_links = 0;
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        on_cost += trial->results[CELLULAR].cost.total < trial->results[RANDOM].cost.total;
        on_links +=
            trial->results[CELLULAR].final.interserver_links < trial->results[RANDOM].final.interserver_links;
    }
    g_string_printf(measured, "of %zu pairs, it wins %zu on total cost and %zu on interserver links",
                    trials->count, on_cost, on_links);
    return on_cost == trials->count;
}

/* The mean overfull share over the stretch that ends at sample `last`. */
static double level(const struct curves *curves, size_t last)
{
    double sum = 0;
    for (size_t i = 0; i < STRETCH; i++)
        sum += curves->overfull_percent[last - i];
    return sum / STRETCH;
}

static bool overfull_grows_with_load(const struct trials *trials, enum station_set_name stations,
                                     GString *measured)
{
    double levels[PAPER_LOADS];
    for (size_t i = 0; i < PAPER_LOADS; i++) {
        levels[i] = level(trials_curves(trials, stations, 100, LOADS[i], CELLULAR), END);
        g_string_append_printf(measured, "%s%.0f%% at %u", i ? ", " : "in the last 30 s, ", levels[i],
                               LOADS[i]);
    }
    /* Loads 32 and 36 differ by one server of four, so each is compared with the lighter ones. */
    return fmin(levels[2], levels[3]) >= levels[0] && levels[3] > fmax(levels[0], levels[1]);
}

static bool overfull_grows_with_clients(const struct trials *trials, enum station_set_name stations,
                                        GString *measured)
{
    const uint32_t clients[] = {100, 500, 2000};
    double levels[COUNT_OF(clients)];
    g_string_assign(measured, "at load 36 in the last 30 s");
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        levels[i] = level(trials_curves(trials, stations, clients[i], FULLEST, CELLULAR), END);
        g_string_append_printf(measured, ", %.0f%% of %u", levels[i], clients[i]);
    }
    return levels[0] < levels[1] && levels[1] < levels[2];
}

static bool overfull_share_matches(const struct trials *trials, enum station_set_name stations,
                                   GString *measured)
{
    const double share = trials_curves(trials, stations, 2000, FULLEST, CELLULAR)->overfull_percent[END];
    g_string_printf(measured, "%.1f%% at load 36; to reproduce: within 10 points", share);
    return fabs(share - (stations == CITY ? 70 : 40)) <= 10;
}

static bool overfull_levels_off(const struct trials *trials, enum station_set_name stations,
                                GString *measured)
{
    const struct curves *curves = trials_curves(trials, stations, 2000, FULLEST, CELLULAR);
    const double early = level(curves, MINUTE + 1), late = level(curves, END);
    g_string_printf(measured,
                    "%.0f%% of 2000 at about 60 s and %.0f%% in the last 30 s; to reproduce: within 5 points",
                    early, late);
    return fabs(late - early) <= 5;
}

static const struct finding {
    const char *source, *claim;
    finding_test *test;
    enum station_set_name stations;
    uint32_t clients; /* the size of the scenarios that the test needs */
    bool fitted;      /* an input was chosen to make it hold */
} FINDINGS[] = {
    {"Figure 4a", "In city, cellular costs less than random", cellular_is_cheaper, CITY, 500, false},
    {"Figure 4a", "In city, both costs accelerate", costs_accelerate, CITY, 500, false},
    {"Figure 4b", "In wells50, cellular costs less than random", cellular_is_cheaper, WELLS50, 500, false},
    {"Figure 4b", "In wells50, both costs turn linear after a minute", costs_turn_linear, WELLS50, 500,
     false},
    {"Figure 4c", "wells50 costs much less than city", costs_less_than_city, WELLS50, 500, false},
    {"Section 4.1", "cellular may be consistently better than random", cellular_always_wins, CITY, 100,
     false},
    {"Figure 5", "The overfull share grows with the load", overfull_grows_with_load, CITY, 100, false},
    {"Figure 6", "In city, it grows with the clients", overfull_grows_with_clients, CITY, 2000, false},
    {"Figure 6", "In city, about 70% of 2000 clients end overfull", overfull_share_matches, CITY, 2000, true},
    {"Figure 7", "In wells50, it grows with the clients", overfull_grows_with_clients, WELLS50, 2000, false},
    {"Figure 7", "In wells50, about 40% of 2000 clients end overfull", overfull_share_matches, WELLS50, 2000,
     true},
    {"Figure 7", "In wells50, it stops growing after a short time", overfull_levels_off, WELLS50, 2000,
     false},
};

json_t *trials_findings(const struct trials *trials)
{
    json_t *findings = json_array();
    for (const struct finding *finding = FINDINGS; finding < FINDINGS + COUNT_OF(FINDINGS); finding++) {
        g_autoptr(GString) measured = g_string_new(NULL);
        json_t *verdict = json_null();
        if (trials_curves(trials, CITY, finding->clients, FULLEST, CELLULAR))
            verdict = json_boolean(finding->test(trials, finding->stations, measured));
        else
            g_string_printf(measured, "needs the scenarios with %u clients", finding->clients);
        json_array_append_new(findings, json_pack("{ss ss ss so sb}", "source", finding->source, "claim",
                                                  finding->claim, "measured", measured->str, "reproduces",
                                                  verdict, "calibrated", finding->fitted));
    }
    return findings;
}
