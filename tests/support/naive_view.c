#include "tests/support/naive_view.h"

#include <glob.h>

#include "common/movement/sampling.h"
#include "common/part/layout.h"
#include "common/scenario/network.h"

#define STEP MILLISECOND

enum {
    MOST_AVATARS = 512,
};

struct totals {
    double neighbours, known, shown, ghosts, error, worst, weighted;
    double delays, delay, enters, leaves, found, waited, never;
};

/* Everybody's place at one time, which never decreases. */
struct census {
    const struct population *population;
    const struct visit *visits;
    size_t count;
    struct path *paths;
    bool is_present[MOST_AVATARS];
    struct point positions[MOST_AVATARS];
    uint32_t ids; /* one more than the highest */
};

static struct census census_of(const struct population *population)
{
    struct census census = {population};
    census.visits = population_visits(population, &census.count);
    census.paths = g_new(struct path, census.count);
    for (size_t i = 0; i < census.count; i++) {
        population_start(population, i, &census.paths[i]);
        census.ids = MAX(census.ids, census.visits[i].avatar + 1);
    }
    assert_true(census.ids <= MOST_AVATARS);
    return census;
}

static void census_take(struct census *census, nanos time)
{
    memset(census->is_present, 0, sizeof census->is_present);
    for (size_t i = 0; i < census->count; i++) {
        const struct visit visit = census->visits[i];
        if (time < visit.join || time >= visit.leave)
            continue;
        census->is_present[visit.avatar] = true;
        census->positions[visit.avatar] =
            population_locate(census->population, &census->paths[i], time).position;
    }
}

static double distance(const struct census *census, uint32_t a, uint32_t b)
{
    const struct point p = census->positions[a], q = census->positions[b];
    return a != b && census->is_present[a] && census->is_present[b] ? hypot(p.x - q.x, p.y - q.y) : INFINITY;
}

static int by_time(const void *a, const void *b)
{
    const nanos first = ((const struct sighting *)a)->time, second = ((const struct sighting *)b)->time;
    return (first > second) - (first < second);
}

static GArray *read_sightings(const char *pattern)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct sighting));
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        g_autofree char *bytes = NULL;
        size_t size = 0;
        assert_true(g_file_get_contents(files.gl_pathv[i], &bytes, &size, NULL));
        g_array_append_vals(all, bytes, (guint)(size / sizeof(struct sighting)));
    }
    globfree(&files);
    for (guint i = 0; i < all->len; i++)
        g_array_index(all, struct sighting, i) =
            sighting_little_endian(g_array_index(all, struct sighting, i));
    g_array_sort(all, by_time);
    return all;
}

static bool counts(const struct scenario *scenario, int class_index, uint32_t observer)
{
    return class_index < 0 || avatar_traits(scenario, observer).class_index == (uint32_t)class_index;
}

static void score_pictures(const struct scenario *scenario, const struct population *population,
                           const GArray *sightings, int class_index, struct totals *totals)
{
    const struct window window = scenario_window(scenario);
    struct census census = census_of(population);
    for (guint i = 0; i < sightings->len; i++) {
        const struct sighting *s = &g_array_index(sightings, struct sighting, i);
        const nanos time = s->kind == SIGHTING_UPDATE ? s->planned : s->time;
        if (time < window.start || time >= window.end || !counts(scenario, class_index, s->observer))
            continue;
        totals->enters += s->kind == SIGHTING_ENTER;
        totals->leaves += s->kind == SIGHTING_LEAVE;
        if (s->kind == SIGHTING_UPDATE) {
            totals->delays++;
            totals->delay += nanos_to_ms(MAX(s->time - s->planned, 0));
        } else if (s->kind == SIGHTING_PICTURE) {
            census_take(&census, time);
            for (uint32_t other = 0; other < census.ids; other++)
                totals->neighbours += distance(&census, s->observer, other) <= scenario->aoi;
        } else if (s->kind == SIGHTING_SHOWN && census.is_present[s->observer]) {
            const double apart = distance(&census, s->observer, s->other);
            const struct point truth = census.positions[s->other];
            const double error = hypot(truth.x - s->position.x, truth.y - s->position.y);
            totals->shown++;
            totals->ghosts += apart > scenario->aoi * (1 + scenario->view_margin);
            if (apart > scenario->aoi)
                continue;
            totals->known++;
            totals->error += error;
            totals->worst = fmax(totals->worst, error);
            totals->weighted += error / fmax(apart, scenario->aoi / 10);
        }
    }
    g_free(census.paths);
}

static void score_discovery(const struct scenario *scenario, const struct population *population,
                            const GArray *sightings, int class_index, struct totals *totals)
{
    struct pair {
        bool is_in_range, is_pictured;
        nanos awaited_since; /* 0 if it is not awaited */
    }(*pairs)[MOST_AVATARS] = g_malloc0(MOST_AVATARS * sizeof *pairs);
    const struct window window = scenario_window(scenario);
    const nanos overdue =
        window.end - scenario_patience(scenario) - 2 * scenario_extremes(scenario).longest_period;
    struct census census = census_of(population);
    bool observes[MOST_AVATARS] = {0};
    for (uint32_t id = 0; id < census.ids; id++)
        observes[id] = avatar_observes(scenario, id) && counts(scenario, class_index, id);
    guint next = 0;
    for (nanos time = window.start; time < window.end; time += STEP) {
        for (; next < sightings->len && g_array_index(sightings, struct sighting, next).time <= time;
             next++) {
            const struct sighting *s = &g_array_index(sightings, struct sighting, next);
            if (s->kind == SIGHTING_ENTER || s->kind == SIGHTING_LEAVE)
                pairs[s->observer][s->other].is_pictured = s->kind == SIGHTING_ENTER;
            for (uint32_t other = 0; s->kind == SIGHTING_CLOSING && other < census.ids; other++)
                pairs[s->observer][other].is_pictured = false;
        }
        census_take(&census, time);
        for (uint32_t id = 0; id < census.ids; id++)
            for (uint32_t other = 0; observes[id] && other < census.ids; other++) {
                struct pair *pair = &pairs[id][other];
                const bool is_in_range = distance(&census, id, other) <= scenario->aoi;
                if (is_in_range && !pair->is_in_range && time > window.start)
                    pair->awaited_since = time;
                pair->is_in_range = is_in_range;
                if (!pair->awaited_since)
                    continue;
                if (is_in_range && pair->is_pictured) {
                    totals->found++;
                    totals->waited += nanos_to_ms(time - pair->awaited_since);
                }
                totals->never += !is_in_range || (time + STEP >= window.end && pair->awaited_since < overdue);
                if (!is_in_range || pair->is_pictured)
                    pair->awaited_since = 0;
            }
    }
    g_free(census.paths);
    g_free(pairs);
}

static void check_view(const struct scenario *scenario, const struct population *population,
                       const GArray *sightings, int class_index, json_t *view)
{
    struct totals totals = {0};
    score_pictures(scenario, population, sightings, class_index, &totals);
    score_discovery(scenario, population, sightings, class_index, &totals);
    assert_true(totals.known > 100 && totals.found > 5);
    /* The scorer times a crossing to 10 microseconds, so a picture or two may fall on its other side. */
    const double slack = 3 / totals.known;
    assert_near(number_at(view, "position_error.samples"), totals.known, 3);
    assert_near(number_at(view, "position_error.mean"), totals.error / totals.known, slack * totals.worst);
    assert_near(number_at(view, "position_error.max"), totals.worst,
                0.01 * totals.worst + 1e-9 * scenario->aoi);
    assert_near(number_at(view, "weighted_error"), totals.weighted / totals.known,
                slack * totals.worst / scenario->aoi);
    assert_near(number_at(view, "known_share"), totals.known / totals.neighbours, slack);
    assert_near(number_at(view, "ghost_share"), totals.ghosts / totals.shown, 1e-9);
    assert_near(number_at(view, "delay_ms.mean"), totals.delay / totals.delays, 1e-5);
    assert_near(number_at(view, "enters"), totals.enters, 0);
    assert_near(number_at(view, "leaves"), totals.leaves, 0);
    /* Each of the two misses the very shortest times in range, in its own way. */
    const double odd = 2 + 0.01 * (totals.found + totals.never), mean = totals.waited / totals.found;
    assert_near(number_at(view, "discovery_ms.samples"), totals.found, odd);
    assert_near(number_at(view, "discovery_ms.never"), totals.never, odd);
    assert_near(number_at(view, "discovery_ms.mean"), mean, nanos_to_ms(STEP) + mean * odd / totals.found);
}

void naive_view_check(const struct scenario *scenario, const char *pattern, json_t *summary)
{
    struct error error;
    struct population *population = population_new(scenario, &error);
    assert_non_null(population);
    g_autoptr(GArray) sightings = read_sightings(pattern);
    check_view(scenario, population, sightings, -1, json_at(summary, "view"));
    size_t index;
    json_t *class;
    json_array_foreach (json_object_get(summary, "classes"), index, class)
        if (json_is_true(json_at(class, "sees")))
            check_view(scenario, population, sightings, (int)index, json_at(class, "view"));
    population_free(population);
}
