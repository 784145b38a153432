#include "bench/run/results/scoring.h"

#include "bench/run/results/figures.h"
#include "bench/run/scoring/awareness.h"

struct scorer {
    struct journal journal;
    struct awareness *awareness;
};

static void score_delivery(struct journal *journal, struct delivery delivery)
{
    awareness_add(CONTAINER_OF(journal, struct scorer, journal)->awareness, delivery);
}

/* The moves of which every delivery was recorded; empty unless all the bots' records are there. */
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

static bool replay_deliveries(struct collection *collection, struct awareness *awareness)
{
    struct scorer scorer = {.journal.delivery = score_delivery, .awareness = awareness};
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        struct error error;
        if (part->final.role == ROLE_BOTS && !saved_part_replay_deliveries(part, &scorer.journal, &error)) {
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
    if (window.end <= window.start || scenario->replication != REPLICATION_FORWARD)
        return json_null();
    progress_update(collection->progress, 0.55, "scoring awareness");
    struct population *population = population_new(scenario, error);
    if (!population) {
        remark(collection->notes, "awareness was not scored: %s", error->message);
        return json_null();
    }
    const nanos hold = nanos_max(scenario->hold, collection_peak(collection, GAUGE_LONGEST_HOLD));
    const nanos race_time = awareness_race_time(scenario, hold);
    struct awareness *awareness =
        awareness_new(scenario, population, window, race_time, collection->request->out);
    const bool read = replay_deliveries(collection, awareness);
    struct awareness_score score;
    const bool scored = awareness_finish(awareness, &score, error);
    population_free(population);
    if (!scored)
        return NULL;
    if (!read)
        return json_null();
    return score_json(score, scenario->score, race_time);
}
