#include "client/bots/observers.h"

#include "common/stats/counters.h"

struct observer {
    uint32_t avatar;
    const struct picture *picture; /* NULL once it has left */
    nanos next_instant;
};

void observers_init(struct observers *observers, const struct scenario *scenario,
                    const struct population *population, struct journal *journal, const struct stalls *stalls)
{
    *observers = (struct observers){scenario, journal, stalls, sampling_view(scenario, population),
                                    .rng = rng_stream(scenario->seed, "timed updates", 0)};
}

void observers_clear(struct observers *observers)
{
    slots_clear(&observers->slots);
    free(observers->present.items);
    agenda_clear(&observers->instants);
}

static void record(const struct observers *observers, struct sighting sighting)
{
    if (observers->journal->sighting)
        observers->journal->sighting(observers->journal, &sighting);
}

/* While the bots stall they send no moves and read none, so what they see just after measures them. */
static bool is_shaped_by_stalls(const struct observers *observers, nanos since, nanos now)
{
    return 4 * stalls_within(observers->stalls, (struct window){since, now}) > nanos_max(now - since, 0);
}

/* An observer has one instant in each interval, drawn evenly from it, so that it keeps step with no period.
 */
static void plan_instant(struct observers *observers, uint32_t slot, nanos after)
{
    struct observer *observer = &observers->present.items[slot];
    const struct window window = scenario_window(observers->scenario);
    const nanos interval = observers->sample.interval;
    nanos instant = after;
    for (nanos number = nanos_max(after - window.start, 0) / interval; instant <= after; number++) {
        struct rng rng =
            rng_stream(observers->scenario->seed, "instant", (uint64_t)number << 32 | observer->avatar);
        instant = window.start + number * interval + (nanos)rng_below(&rng, (uint64_t)interval);
    }
    observer->next_instant = instant;
    if (instant < window.end)
        agenda_add(&observers->instants, instant, (void *)(uintptr_t)slot);
}

void observers_join(struct observers *observers, uint32_t avatar, const struct picture *picture, nanos time)
{
    const uint32_t slot = slots_take(&observers->slots, avatar);
    ARRAY_COVER(observers->present, slot);
    observers->present.items[slot] = (struct observer){avatar, picture};
    plan_instant(observers, slot, time);
}

void observers_leave(struct observers *observers, uint32_t avatar, nanos time)
{
    const uint32_t slot = slots_find(&observers->slots, avatar);
    if (slot == NO_SLOT)
        return;
    record(observers, (struct sighting){time, avatar, .kind = SIGHTING_CLOSING});
    observers->present.items[slot].picture = NULL;
    slots_release(&observers->slots, avatar);
}

void observers_saw(struct observers *observers, uint32_t avatar, const struct move *move, bool entered,
                   nanos now)
{
    if (entered)
        record(observers, (struct sighting){now, avatar, move->avatar, SIGHTING_ENTER});
    if (rng_uniform(&observers->rng) >= observers->sample.update_share ||
        !window_holds(scenario_window(observers->scenario), move->time) ||
        is_shaped_by_stalls(observers, move->time, now))
        return;
    const struct observer *observer = &observers->present.items[slots_find(&observers->slots, avatar)];
    if (!picture_find(observer->picture, move->avatar)->is_repeat)
        record(observers,
               (struct sighting){now, avatar, move->avatar, SIGHTING_UPDATE, .planned = move->time});
}

void observers_lost(struct observers *observers, uint32_t avatar, uint32_t neighbour, nanos now)
{
    record(observers, (struct sighting){now, avatar, neighbour, SIGHTING_LEAVE});
}

static void record_picture(const struct observers *observers, const struct observer *observer, nanos now)
{
    record(observers, (struct sighting){now, observer->avatar, .kind = SIGHTING_PICTURE});
    for (size_t i = 0; i < observer->picture->neighbours.count; i++) {
        const struct move *move = &observer->picture->neighbours.items[i].move;
        const struct point shown = observers->scenario->extrapolate ? move_reckon(move, now) : move->position;
        record(observers,
               (struct sighting){now, observer->avatar, move->avatar, SIGHTING_SHOWN, .position = shown});
    }
}

nanos observers_advance(struct observers *observers, nanos now)
{
    for (nanos due; (due = agenda_next(&observers->instants)) <= now;) {
        const uint32_t slot = (uint32_t)(uintptr_t)agenda_take(&observers->instants);
        const struct observer *observer = &observers->present.items[slot];
        if (!observer->picture || observer->next_instant != due)
            continue;
        if (!is_shaped_by_stalls(observers, now - observers->sample.usual_age, now))
            record_picture(observers, observer, now);
        plan_instant(observers, slot, now);
    }
    return agenda_next(&observers->instants);
}
