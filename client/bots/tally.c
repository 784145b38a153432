#include "client/bots/tally.h"

void tally_init(struct tally *tally, struct measures *measures, size_t bots)
{
    *tally = (struct tally){measures};
    ARRAY_COVER(tally->current, bots);
    /* Touched now, so that its page faults do not fall in the measured window. */
    for (uint32_t bot = 0; bot < bots; bot++)
        tally->current.items[bot].bot = bot;
}

static void put_aside(struct tally *tally, struct stint *stint)
{
    if (!stint->moves)
        return;
    const uint64_t key = (uint64_t)stint->server << 32 | stint->bot;
    const uint32_t slot = idmap_get(&tally->past_slots, key);
    if (slot == NO_SLOT) {
        idmap_put(&tally->past_slots, key, (uint32_t)tally->past.count);
        ARRAY_PUSH(tally->past) = *stint;
    } else {
        tally->past.items[slot].moves += stint->moves;
        tally->past.items[slot].sum += stint->sum;
    }
    *stint = (struct stint){0};
}

static void add_round_trip(struct tally *tally, const struct move_result *result)
{
    struct stint *stint = &tally->current.items[result->tag];
    if (stint->server != result->server)
        put_aside(tally, stint);
    *stint = (struct stint){result->tag, result->server, stint->moves + 1,
                            stint->sum + (double)result->mean_round_trip};
}

void tally_add(struct tally *tally, const struct move_result *result)
{
    struct counters *counters = &tally->measures->counters;
    counters_add(counters, COUNT_MOVES_SENT, result->time, result->server != NO_SERVER);
    counters_add(counters, COUNT_ACKS, result->time, result->acks);
    counters_add(counters, COUNT_MOVES_COMPLETE, result->time, result->complete);
    const bool alone = result->complete && !result->acks;
    if (alone)
        counters_add(counters, COUNT_MOVES_ALONE, result->time, 1);
    if (!result->complete && result->in_handoff)
        counters_add(counters, COUNT_MOVES_LOST_IN_HANDOFF, result->time, 1);
    if (alone || !window_holds(counters->window, result->time))
        return;

    struct round_trips **trips = &tally->by_server[result->server + 1];
    if (!*trips)
        *trips = measures_round_trips(tally->measures, result->server);
    if (!result->complete) {
        (*trips)->last_ack.endless++;
        return;
    }
    histogram_add(&(*trips)->asr, result->mean_round_trip);
    histogram_add(&(*trips)->last_ack, result->last_ack);
    add_round_trip(tally, result);
}

static void add_mean(struct asr_mean *mean, const struct stint *stint)
{
    mean->sum += stint->sum / (double)stint->moves;
    mean->avatars++;
}

void tally_finish(struct tally *tally)
{
    for (size_t bot = 0; bot < tally->current.count; bot++)
        put_aside(tally, &tally->current.items[bot]);
    for (size_t i = 0; i < tally->past.count; i++) {
        const struct stint *stint = &tally->past.items[i];
        add_mean(&tally->by_server[stint->server + 1]->mean, stint);
        tally->current.items[stint->bot].moves += stint->moves;
        tally->current.items[stint->bot].sum += stint->sum;
    }
    for (size_t bot = 0; bot < tally->current.count; bot++)
        if (tally->current.items[bot].moves)
            add_mean(&tally->measures->asr_mean, &tally->current.items[bot]);
}

void tally_clear(struct tally *tally)
{
    free(tally->current.items);
    free(tally->past.items);
    idmap_clear(&tally->past_slots);
}
