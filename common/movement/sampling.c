#include "common/movement/sampling.h"

#include <glib.h>

#include "common/base/memory.h"
#include "common/movement/population.h"
#include "common/scenario/network.h"

enum {
    SCORED_MOVES = 25000,
    SCORED_DELIVERIES = 2500000,
    LEAST_OBSERVERS = 32,
    MOST_OBSERVERS = 200,
    LEAST_OBSERVERS_IN_A_CLASS = 4,
    SCORED_PICTURES = 10000,
    SCORED_POSITIONS = 300000, /* in those pictures */
    TIMED_UPDATES = 100000,
    SURVEY_INSTANTS = 16,
    SURVEY_AVATARS = 256,
};

#define SHORTEST_PICTURE_INTERVAL (50 * MILLISECOND)

/* Following an avatar costs time for each leg of its way, so an endless run is judged by its beginning. */
#define SURVEY_HORIZON (3600 * SECOND)

/* The deliveries of one move by each avatar at `time`, from an even sample of those present. */
static double deliveries_at(const struct population *population, double radius, nanos time, size_t *present)
{
    size_t count = 0, taken = 0, pairs = 0;
    const struct visit *visits = population_visits(population, &count);
    *present = 0;
    for (size_t i = 0; i < count && visits[i].join <= time; i++)
        *present += visits[i].leave > time;
    if (*present < 2)
        return 0;
    const size_t stride = (*present + SURVEY_AVATARS - 1) / SURVEY_AVATARS;
    struct point positions[SURVEY_AVATARS];
    for (size_t i = 0, seen = 0; i < count && visits[i].join <= time; i++) {
        if (visits[i].leave <= time || seen++ % stride)
            continue;
        struct path path;
        population_start(population, i, &path);
        positions[taken] = population_locate(population, &path, time).position;
        for (size_t other = 0; other < taken; other++)
            pairs += point_within(positions[other], positions[taken], radius);
        taken++;
    }
    return 2 * (double)pairs / (double)(taken * (taken - 1)) * (double)(*present * (*present - 1));
}

/* The mean recipients of a move. Crowds and hot points make that far more than the world's area suggests. */
static double mean_neighbours(const struct scenario *scenario, const struct population *population)
{
    const nanos horizon = scenario->trace ? NEVER : SURVEY_HORIZON;
    const nanos start = nanos_min(scenario->warmup, horizon), length = nanos_min(scenario->duration, horizon);
    double deliveries = 0, moves = 0;
    for (nanos i = 0; i < SURVEY_INSTANTS; i++) {
        size_t present = 0;
        deliveries += deliveries_at(population, scenario->aoi,
                                    start + length * (2 * i + 1) / 2 / SURVEY_INSTANTS, &present);
        moves += (double)present;
    }
    return deliveries / fmax(moves, 1);
}

static bool survey_neighbours(const struct scenario *scenario, double *neighbours, struct error *error)
{
    struct scenario beginning = *scenario;
    if (!scenario->trace) {
        beginning.warmup = nanos_min(scenario->warmup, SURVEY_HORIZON);
        beginning.duration = nanos_min(scenario->duration, SURVEY_HORIZON);
    }
    struct population *population = population_new(&beginning, error);
    if (!population)
        return false;
    *neighbours = mean_neighbours(scenario, population);
    population_free(population);
    return true;
}

bool sampling_choose_score(struct scenario *scenario, double mean_avatars, struct error *error)
{
    const double planned =
        mean_avatars * (double)scenario->duration / (double)scenario_extremes(scenario).mean_period;
    double neighbours = 0;
    const bool may_be_too_many = fmin(planned, SCORED_MOVES) * scenario->avatars > SCORED_DELIVERIES;
    if (may_be_too_many && !survey_neighbours(scenario, &neighbours, error))
        return false;
    const double moves = fmin(SCORED_MOVES, SCORED_DELIVERIES / fmax(neighbours, 1));
    char rounded[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(rounded, sizeof rounded, "%.3g", planned <= moves ? 1 : moves / planned);
    scenario->score = g_ascii_strtod(rounded, NULL);
    return true;
}

static double observer_share(const struct scenario *scenario)
{
    const double avatars = fmax(scenario->avatars, 1);
    double share = scenario->score < 1 ? fmin(scenario->score, MOST_OBSERVERS / avatars) : 1;
    share = fmax(share, LEAST_OBSERVERS / avatars);
    /* The share is alike in all classes, so that the totals need no weights. A small class may raise it. */
    for (uint32_t i = 0; i <= scenario->class_count && scenario->class_count; i++)
        if (class_share(scenario, i) > 0 && class_traits(scenario, i).sees)
            share =
                fmax(share, fmin(LEAST_OBSERVERS_IN_A_CLASS / class_share(scenario, i), 4 * LEAST_OBSERVERS) /
                                avatars);
    return scenario->score > 0 ? fmin(share, 1) : 0;
}

bool avatar_observes(const struct scenario *scenario, uint32_t avatar)
{
    /* Multiples of the root of 2 spread evenly, and keep step with no way of dealing avatars out. Those of
     * the golden ratio choose crowds, which would then be all observers or have none. */
    const uint64_t root_2_fraction = 0x6A09E667F3BCC909;
    const uint64_t place = rng_mix(scenario->seed) + avatar_seat(scenario, avatar).rank * root_2_fraction;
    return (double)(place >> 11) < observer_share(scenario) * 0x1p53 && avatar_traits(scenario, avatar).sees;
}

struct view_sample sampling_view(const struct scenario *scenario, const struct population *population)
{
    const struct extremes extremes = scenario_extremes(scenario);
    const double neighbours = scenario->score > 0 ? fmax(mean_neighbours(scenario, population), 1) : 1;
    const double observed_time = observer_share(scenario) * scenario->avatars * (double)scenario->duration;
    const double pictures = fmin(SCORED_PICTURES, SCORED_POSITIONS / neighbours);
    const double updates = observed_time * neighbours / (double)extremes.mean_period;
    return (struct view_sample){
        nanos_max(SHORTEST_PICTURE_INTERVAL, (nanos)fmin(observed_time / pictures, 1e18)),
        TIMED_UPDATES / fmax(updates, TIMED_UPDATES),
        extremes.mean_period + 2 * network_worst_case(scenario).client};
}
