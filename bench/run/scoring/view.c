#include "bench/run/scoring/view.h"

#include "bench/run/scoring/album.h"
#include "bench/run/scoring/by_site.h"
#include "bench/run/scoring/ranges.h"
#include "bench/support/sorter/sorter.h"
#include "common/base/slots.h"
#include "common/movement/sampling.h"
#include "common/scenario/network.h"
#include "common/scenario/sites.h"
#include "common/stats/counters.h"

/* An avatar that is in an observer's range, in its picture, or both. */
struct relation {
    uint32_t other;
    bool is_in_range, is_pictured;
    bool is_awaited; /* it came into range at `since`, and is yet to be seen */
    nanos since;
};

struct observer {
    struct view_score *score; /* of its class */
    struct site_score *site;
    struct idmap index_of; /* by avatar */
    ARRAY(struct relation) relations;
    uint32_t in_range;
    bool is_present; /* at its latest picture, and then at `position` */
    struct point position;
};

struct view_scorer {
    const struct scenario *scenario;
    const struct population *population;
    struct window window;
    struct sorter *sightings;
    struct ranges *ranges;
    const char *folder;
    struct album *album;
    struct site_score *sites; /* by site; just one if the scenario has none */
    struct slots slots;
    ARRAY(struct observer) observers; /* by slot */
};

struct view_scorer *view_scorer_new(const struct scenario *scenario, const struct population *population,
                                    struct window window, const char *folder)
{
    const struct site_table *table = scenario_site_table(scenario);
    struct view_scorer *scorer = NEW(struct view_scorer);
    *scorer = (struct view_scorer){scenario,
                                   population,
                                   window,
                                   sorter_new(sizeof(struct sighting), SORTER_USUAL_MEMORY, folder),
                                   ranges_new(scenario, population, window),
                                   folder,
                                   album_new(),
                                   memory_new(table ? table->count : 1, sizeof(struct site_score))};
    return scorer;
}

void view_scorer_add(struct view_scorer *scorer, const struct sighting *sighting)
{
    /* Nobody knows where outside clients truly are. */
    if (sighting->kind != SIGHTING_PICTURE && !scenario_has_bot(scorer->scenario, sighting->other))
        return;
    /* An update counts by when it was planned, so that the slow ones at the end are not cut off. */
    if (sighting->kind == SIGHTING_UPDATE ? window_holds(scorer->window, sighting->planned)
                                          : sighting->time < scorer->window.end)
        sorter_add(scorer->sightings, sighting);
}

static struct observer *find_observer(const struct view_scorer *scorer, uint32_t avatar)
{
    const uint32_t slot = slots_find(&scorer->slots, avatar);
    return slot == NO_SLOT ? NULL : &scorer->observers.items[slot];
}

static struct relation *relate(struct observer *observer, uint32_t other)
{
    const uint32_t index = idmap_get(&observer->index_of, other);
    if (index != NO_SLOT)
        return &observer->relations.items[index];
    idmap_put(&observer->index_of, other, (uint32_t)observer->relations.count);
    struct relation *relation = &ARRAY_PUSH(observer->relations);
    *relation = (struct relation){other};
    return relation;
}

static void forget_if_unrelated(struct observer *observer, struct relation *relation)
{
    if (relation->is_in_range || relation->is_pictured)
        return;
    const uint32_t other = relation->other;
    *relation = observer->relations.items[--observer->relations.count];
    idmap_put(&observer->index_of, relation->other, (uint32_t)(relation - observer->relations.items));
    idmap_remove(&observer->index_of, other);
}

static void take_crossing(struct view_scorer *scorer, const struct crossing *crossing)
{
    struct observer *observer = find_observer(scorer, crossing->observer);
    struct relation *relation = relate(observer, crossing->other);
    observer->in_range += (uint32_t)(crossing->inward - relation->is_in_range);
    observer->score->never_seen += relation->is_awaited;
    /* Those in range as the window begins came earlier. */
    const bool arrives = crossing->inward && crossing->time > scorer->window.start;
    if (arrives && relation->is_pictured)
        histogram_add(&observer->score->discovery, 0);
    relation->is_in_range = crossing->inward;
    relation->is_awaited = arrives && !relation->is_pictured;
    relation->since = crossing->time;
    forget_if_unrelated(observer, relation);
}

static void take_change(struct view_scorer *scorer, struct observer *observer, const struct sighting *change)
{
    struct relation *relation = relate(observer, change->other);
    relation->is_pictured = change->kind == SIGHTING_ENTER;
    if (change->time >= scorer->window.start)
        ++*(relation->is_pictured ? &observer->score->enters : &observer->score->leaves);
    if (relation->is_pictured && relation->is_awaited) {
        histogram_add(&observer->score->discovery, change->time - relation->since);
        relation->is_awaited = false;
    }
    forget_if_unrelated(observer, relation);
}

/* The observer has left, and its picture with it. */
static void take_closing(struct observer *observer)
{
    for (size_t i = observer->relations.count; i--;) {
        observer->relations.items[i].is_pictured = false;
        forget_if_unrelated(observer, &observer->relations.items[i]);
    }
}

static void take_shown(struct view_scorer *scorer, struct observer *observer, const struct sighting *shown)
{
    const double radius = scorer->scenario->aoi;
    struct view_score *score = observer->score;
    struct point truth = {NAN, NAN};
    const bool is_ghost =
        !ranges_locate(scorer->ranges, shown->other, shown->time, &truth) ||
        !point_within(observer->position, truth, radius * (1 + scorer->scenario->view_margin));
    const uint32_t index = idmap_get(&observer->index_of, shown->other);
    const bool is_in_range = index != NO_SLOT && observer->relations.items[index].is_in_range;
    album_add(scorer->album, shown->observer, shown->time,
              (struct album_entry){shown->other, is_in_range, is_ghost, truth, shown->position});
    score->shown++;
    score->ghosts += is_ghost;
    if (is_ghost || !is_in_range)
        return;
    const double error = sqrt(point_distance_squared(shown->position, truth));
    const double distance = sqrt(point_distance_squared(observer->position, truth));
    observer->site->known++;
    observer->site->error_sum += error;
    score->error_sum += error;
    score->weighted_error_sum += error / fmax(distance, radius / 10);
    histogram_add(&score->errors, llround(fmin(error / radius * ERROR_STEPS_IN_A_RADIUS, 1e18)));
}

/* What the picture shows follows, and replaces these entries for the neighbours that it knows. */
static void offer_to_album(struct view_scorer *scorer, const struct observer *observer,
                           const struct sighting *picture)
{
    if (!album_begin_picture(scorer->album, picture->observer, picture->time, observer->position))
        return;
    for (size_t i = 0; i < observer->relations.count; i++) {
        struct album_entry entry = {observer->relations.items[i].other, true, .shown = {NAN, NAN}};
        if (observer->relations.items[i].is_in_range &&
            ranges_locate(scorer->ranges, entry.avatar, picture->time, &entry.truth))
            album_add(scorer->album, picture->observer, picture->time, entry);
    }
}

static void cross_until(struct view_scorer *scorer, nanos time)
{
    for (const struct crossing *crossing; (crossing = ranges_next(scorer->ranges, time));)
        take_crossing(scorer, crossing);
}

static void take_sighting(struct view_scorer *scorer, const struct sighting *sighting)
{
    struct observer *observer = find_observer(scorer, sighting->observer);
    const bool is_in_window = window_holds(scorer->window, sighting->time);
    if (!observer)
        return;
    /* An observer may join again just as it leaves, and then begins with an empty picture. */
    if (is_in_window && sighting->kind != SIGHTING_CLOSING)
        cross_until(scorer, sighting->time);
    if (sighting->kind == SIGHTING_ENTER || sighting->kind == SIGHTING_LEAVE) {
        take_change(scorer, observer, sighting);
    } else if (sighting->kind == SIGHTING_CLOSING) {
        take_closing(observer);
    } else if (sighting->kind == SIGHTING_UPDATE) {
        histogram_add(&observer->score->delay, sighting->time - sighting->planned);
        observer->site->updates++;
        observer->site->delay_sum += (double)nanos_max(sighting->time - sighting->planned, 0);
    } else if (sighting->kind == SIGHTING_PICTURE && is_in_window) {
        observer->is_present =
            ranges_locate(scorer->ranges, sighting->observer, sighting->time, &observer->position);
        observer->score->pictures += observer->is_present;
        observer->score->neighbours += observer->in_range;
        observer->site->neighbours += observer->in_range;
        if (observer->is_present)
            offer_to_album(scorer, observer, sighting);
    } else if (sighting->kind == SIGHTING_SHOWN && is_in_window && observer->is_present) {
        take_shown(scorer, observer, sighting);
    }
}

static void list_observers(struct view_scorer *scorer, struct view_score *scores)
{
    size_t count = 0;
    const struct visit *visits = population_visits(scorer->population, &count);
    for (const struct visit *visit = visits; visit < visits + count; visit++) {
        if (visit->leave <= scorer->window.start || visit->join >= scorer->window.end ||
            !avatar_observes(scorer->scenario, visit->avatar) || find_observer(scorer, visit->avatar))
            continue;
        const uint32_t slot = slots_take(&scorer->slots, visit->avatar);
        ARRAY_COVER(scorer->observers, slot);
        struct observer *observer = &scorer->observers.items[slot];
        observer->score = &scores[avatar_seat(scorer->scenario, visit->avatar).class_index];
        observer->site =
            &scorer
                 ->sites[scenario_site_table(scorer->scenario) ? avatar_site(scorer->scenario, visit->avatar)
                                                               : 0];
        observer->score->observers++;
        observer->site->observers++;
    }
}

static struct window time_in(struct window window, const struct visit *visit)
{
    return (struct window){nanos_max(visit->join, window.start), nanos_min(visit->leave, window.end)};
}

/* The album follows the observers that stay longest, from each class in turn. */
static void choose_for_album(struct view_scorer *scorer)
{
    size_t count = 0;
    const struct visit *visits = population_visits(scorer->population, &count);
    struct candidate {
        uint32_t avatar;
        struct window time;
    } best[CLASS_LIMIT + 1][ALBUM_OBSERVERS + 1] = {0};
    for (const struct visit *visit = visits; visit < visits + count; visit++) {
        if (!find_observer(scorer, visit->avatar))
            continue;
        const struct window time = time_in(scorer->window, visit);
        struct candidate *ranked = best[avatar_seat(scorer->scenario, visit->avatar).class_index];
        size_t at = ALBUM_OBSERVERS;
        for (; at && time.end - time.start > ranked[at - 1].time.end - ranked[at - 1].time.start; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = (struct candidate){visit->avatar, time};
    }
    for (size_t rank = 0; rank < ALBUM_OBSERVERS; rank++)
        for (uint32_t class = 0; class <= scorer->scenario->class_count; class ++)
            if (best[class][rank].time.end)
                album_follow(scorer->album, best[class][rank].avatar, best[class][rank].time);
}

bool view_scorer_finish(struct view_scorer *scorer, struct view_score *scores, struct error *error)
{
    list_observers(scorer, scores);
    choose_for_album(scorer);
    for (const struct sighting *sighting; (sighting = sorter_next(scorer->sightings));)
        take_sighting(scorer, sighting);
    cross_until(scorer, scorer->window.end - 1);

    /* One that is still awaited at the end has had its chance only if it has waited well beyond a move. */
    const nanos overdue = scorer->window.end - scenario_patience(scorer->scenario) -
                          2 * scenario_extremes(scorer->scenario).longest_period;
    for (size_t slot = 0; slot < scorer->observers.count; slot++) {
        struct observer *observer = &scorer->observers.items[slot];
        for (size_t i = 0; i < observer->relations.count; i++)
            observer->score->never_seen +=
                observer->relations.items[i].is_awaited && observer->relations.items[i].since < overdue;
        idmap_clear(&observer->index_of);
        free(observer->relations.items);
    }
    const struct site_table *table = scenario_site_table(scorer->scenario);
    const bool sound = sorter_close(scorer->sightings, error) &&
                       album_write(scorer->album, scorer->folder, error) &&
                       (!table || site_scores_write(table, scorer->sites, scorer->folder, error));
    free(scorer->sites);
    album_free(scorer->album);
    ranges_free(scorer->ranges);
    slots_clear(&scorer->slots);
    free(scorer->observers.items);
    free(scorer);
    return sound;
}

void view_score_merge(struct view_score *into, const struct view_score *from)
{
    into->observers += from->observers;
    into->pictures += from->pictures;
    into->neighbours += from->neighbours;
    into->shown += from->shown;
    into->ghosts += from->ghosts;
    histogram_merge(&into->errors, &from->errors);
    into->error_sum += from->error_sum;
    into->weighted_error_sum += from->weighted_error_sum;
    histogram_merge(&into->discovery, &from->discovery);
    histogram_merge(&into->delay, &from->delay);
    into->never_seen += from->never_seen;
    into->enters += from->enters;
    into->leaves += from->leaves;
}
