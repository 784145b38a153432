#include "bench/run/results/scoring.h"

#include "bench/run/results/figures.h"
#include "bench/run/results/percentiles.h"
#include "bench/run/scoring/awareness.h"
#include "bench/run/scoring/view.h"

struct scorer {
    struct journal journal;
    struct awareness *awareness;
    struct view_scorer *view;
};

static void score_delivery(struct journal *journal, struct delivery delivery)
{
    awareness_add(CONTAINER_OF(journal, struct scorer, journal)->awareness, delivery);
}

static void score_sighting(struct journal *journal, const struct sighting *sighting)
{
    view_scorer_add(CONTAINER_OF(journal, struct scorer, journal)->view, sighting);
}

/* The time for which everything was recorded; empty unless all the bots' records are there. */
static struct window scorable_window(const struct collection *collection)
{
    struct window window = collection->window;
    if (!collection->window_is_exact || collection_lacks_bots(collection) || collection->scenario->score <= 0)
        return (struct window){0};
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        if (part->final.role == ROLE_BOTS)
            window.end = part->reported && !part->failure ? nanos_min(window.end, part->final.window.end) : 0;
    }
    return window;
}

static bool replay(struct collection *collection, struct scorer scorer)
{
    scorer.journal = (struct journal){.delivery = score_delivery, .sighting = score_sighting};
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        struct error error;
        if (part->final.role == ROLE_BOTS &&
            !(scorer.view ? saved_part_read_sightings : saved_part_read_deliveries)(part, &scorer.journal,
                                                                                    &error)) {
            collection_add_problem(collection, PROBLEM_RECORDS, "%s", error.message);
            return false;
        }
    }
    return true;
}

static json_t *score_json(struct awareness_score score, double share, nanos race_time)
{
    return json_pack("{sI sI sI sI sI so sI sf so}", "expected", (json_int_t)score.expected, "missed",
                     (json_int_t)score.missed, "spurious", (json_int_t)score.spurious, "racing",
                     (json_int_t)score.racing, "doubled", (json_int_t)score.doubled, "missed_share",
                     score.expected ? json_real((double)score.missed / (double)score.expected) : json_null(),
                     "scored_moves", (json_int_t)score.moves, "scored_share", share, "race_ms",
                     figure_json(nanos_to_ms(race_time)));
}

json_t *scoring_outline(void)
{
    return score_json((struct awareness_score){0}, 0, 0);
}

json_t *scoring_awareness(struct collection *collection, struct error *error)
{
    const struct scenario *scenario = collection->scenario;
    const struct window window = scorable_window(collection);
    if (window.end <= window.start || collection->engine || scenario->replication != REPLICATION_FORWARD)
        return json_null();
    progress_update(collection->progress, 0.55, "scoring awareness");
    struct population *population = population_new(scenario, error);
    if (!population) {
        remark(collection->notes, "awareness was not scored: %s", error->message);
        return json_null();
    }
    const nanos hold = nanos_max(scenario->hold, collection_peak(collection, GAUGE_LONGEST_HOLD));
    const nanos race_time =
        awareness_race_time(scenario, hold + 2 * collection_peak(collection, GAUGE_LONGEST_QUEUE));
    struct awareness *awareness =
        awareness_new(scenario, population, window, race_time, collection->request->out);
    const bool read = replay(collection, (struct scorer){.awareness = awareness});
    struct awareness_score score;
    const bool scored = awareness_finish(awareness, &score, error);
    population_free(population);
    if (!scored)
        return NULL;
    if (!read)
        return json_null();
    return score_json(score, scenario->score, race_time);
}

/* A world may be so small that six decimals would hide an error. */
static json_t *ratio_json(double part, double whole)
{
    return whole > 0 ? json_real(part / whole) : json_null();
}

static json_t *errors_json(const struct view_score *score, double radius)
{
    static const struct {
        const char *name;
        double share;
    } RANKS[] = {{"p50", 0.5}, {"p90", 0.9}, {"p95", 0.95}, {"p99", 0.99}, {"max", 1}};
    json_t *errors = json_pack("{so}", "mean", ratio_json(score->error_sum, (double)score->errors.count));
    for (size_t i = 0; i < COUNT_OF(RANKS); i++) {
        nanos steps = 0;
        const bool known = histogram_percentile(&score->errors, RANKS[i].share, &steps);
        json_object_set_new(errors, RANKS[i].name,
                            ratio_json((double)steps * radius, known ? ERROR_STEPS_IN_A_RADIUS : 0));
    }
    json_object_set_new(errors, "samples", count_json((double)score->errors.count));
    return errors;
}

static json_t *view_json(const struct view_score *score, double radius)
{
    const double known = (double)score->errors.count, observed = score->observers ? 1 : NAN;
    json_t *discovery = timing_json(&score->discovery);
    json_object_set_new(discovery, "never", count_json(observed * (double)score->never_seen));
    return json_pack("{so so so so so so so so so so so}", "position_error", errors_json(score, radius),
                     "weighted_error", ratio_json(score->weighted_error_sum, known), "known_share",
                     ratio_json(known, (double)score->neighbours), "ghost_share",
                     ratio_json((double)score->ghosts, (double)score->shown), "discovery_ms", discovery,
                     "delay_ms", timing_json(&score->delay), "enters",
                     count_json(observed * (double)score->enters), "leaves",
                     count_json(observed * (double)score->leaves), "observers",
                     count_json((double)score->observers), "pictures", count_json((double)score->pictures),
                     "mean_neighbours", figure_json((double)score->neighbours / (double)score->pictures));
}

static json_t *views_json(const struct scenario *scenario, const struct view_score *scores)
{
    struct view_score *all = NEW(struct view_score);
    json_t *classes = json_array();
    for (uint32_t i = 0; i <= scenario->class_count; i++) {
        view_score_merge(all, &scores[i]);
        json_array_append_new(classes, view_json(&scores[i], scenario->aoi));
    }
    json_t *views = json_pack("{so so}", "all", view_json(all, scenario->aoi), "classes", classes);
    free(all);
    return views;
}

json_t *scoring_view_outline(const struct scenario *scenario)
{
    g_autofree struct view_score *scores = g_new0(struct view_score, scenario->class_count + 1);
    return views_json(scenario, scores);
}

/* The bots of 0.2.0 kept no pictures. */
static bool has_sightings(const struct collection *collection)
{
    for (size_t i = 0; i < collection->parts.count; i++)
        if (collection->parts.items[i]->promised[RECORDS_OF_SIGHTINGS])
            return true;
    return false;
}

/* `scores` stay zero unless the result is an object. */
static json_t *score_views(struct collection *collection, struct view_score *scores, struct error *error)
{
    const struct scenario *scenario = collection->scenario;
    const struct window window = scorable_window(collection);
    if (window.end <= window.start || !has_sightings(collection))
        return json_null();
    progress_update(collection->progress, 0.65, "scoring pictures");
    struct population *population = population_new(scenario, error);
    if (!population) {
        remark(collection->notes, "pictures were not scored: %s", error->message);
        return json_null();
    }
    struct view_scorer *scorer = view_scorer_new(scenario, population, window, collection->request->out);
    const bool read = replay(collection, (struct scorer){.view = scorer});
    const bool scored = view_scorer_finish(scorer, scores, error);
    population_free(population);
    if (!scored)
        return NULL;
    if (!read)
        memset(scores, 0, (scenario->class_count + 1) * sizeof *scores);
    return read ? views_json(scenario, scores) : json_null();
}

json_t *scoring_view(struct collection *collection, const struct round_trips *all_trips, struct error *error)
{
    g_autofree struct view_score *scores = g_new0(struct view_score, collection->scenario->class_count + 1);
    json_auto_t *views = score_views(collection, scores, error);
    return views && percentiles_write(collection, scores, all_trips, error) ? json_incref(views) : NULL;
}
