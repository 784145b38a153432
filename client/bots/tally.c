#include "client/bots/tally.h"

void tally_init(struct tally *tally, struct measures *measures, size_t bots)
{
    *tally = (struct tally){measures, .stalls.due = NEVER};
    ARRAY_COVER(tally->current, bots);
    ARRAY_COVER(tally->joining, bots);
    /* Touched now, so that its page faults do not fall in the measured window. */
    for (uint32_t bot = 0; bot < bots; bot++)
        tally->current.items[bot].server = NO_SERVER;
}

void tally_set_class(struct tally *tally, uint32_t bot, uint32_t class_index)
{
    measures_class(tally->measures, class_index);
    ARRAY_COVER(tally->class_of, bot);
    tally->class_of.items[bot] = (uint8_t)class_index;
}

void tally_begin_join(struct tally *tally, uint32_t bot, nanos time)
{
    tally->joining.items[bot] = time;
}

void tally_confirm_join(struct tally *tally, uint32_t bot, nanos time)
{
    const nanos began = tally->joining.items[bot];
    if (!began)
        return;
    tally->joining.items[bot] = 0;
    histogram_add(&tally->measures->timings[TIMING_JOIN], time - began);
    struct class_measures *class = tally_class(tally, bot);
    if (class)
        histogram_add(&class->joins, time - began);
}

void tally_drop_join(struct tally *tally, uint32_t bot, nanos time, nanos patience)
{
    const nanos began = tally->joining.items[bot];
    tally->joining.items[bot] = 0;
    if (!began || time - began < patience)
        return;
    tally->measures->timings[TIMING_JOIN].endless++;
    struct class_measures *class = tally_class(tally, bot);
    if (class)
        class->joins.endless++;
}

/* Puts the sums through that server first in its bot's list. */
static void turn_to(struct server_trips *first, uint32_t server)
{
    struct server_trips *other = first->next;
    while (other && other->server != server)
        other = other->next;
    if (!other) {
        other = NEW(struct server_trips);
        other->next = first->next;
        first->next = other;
    }
    const struct server_trips resumed = {server, first->recipients, other->moves, other->sum, first->next};
    *other = (struct server_trips){first->server, 0, first->moves, first->sum, other->next};
    *first = resumed;
}

/* ACKs are lost by the packet, such as all the near ones. Were the rest to stand for the whole move, loss
 * would pull the mean toward the rarer kind. */
double tally_weight(const struct tally *tally, const struct move_result *result)
{
    const uint32_t recipients = result->recipients != COUNT_UNKNOWN
                                    ? result->recipients
                                    : tally->current.items[result->tag].recipients;
    return result->acks < recipients ? (double)result->acks / recipients : 1;
}

static void add_round_trip(struct tally *tally, const struct move_result *result)
{
    struct server_trips *sums = &tally->current.items[result->tag];
    if (sums->moves > 0 && sums->server != result->server)
        turn_to(sums, result->server);
    sums->server = result->server;
    if (result->recipients != COUNT_UNKNOWN)
        sums->recipients = result->recipients;
    const double weight = tally_weight(tally, result);
    sums->moves += weight;
    sums->sum += weight * (double)result->mean_round_trip;
}

static void add_times(struct round_trips *trips, const struct move_result *result)
{
    histogram_add(&trips->asr, result->mean_round_trip);
    if (result->complete)
        histogram_add(&trips->last_ack, result->last_ack);
}

bool tally_add(struct tally *tally, const struct move_result *result)
{
    tally_count(tally, result->tag, COUNT_MOVES_SENT, result->time, result->server != NO_SERVER);
    tally_count(tally, result->tag, COUNT_ACKS, result->time, result->acks);
    tally_count(tally, result->tag, COUNT_MOVES_COMPLETE, result->time, result->complete);
    const bool alone = result->complete && !result->acks;
    if (alone)
        tally_count(tally, result->tag, COUNT_MOVES_ALONE, result->time, 1);
    if (!result->complete && !result->acks)
        tally_count(tally, result->tag, COUNT_MOVES_UNANSWERED, result->time, 1);
    if (!result->complete && result->in_handoff)
        tally_count(tally, result->tag, COUNT_MOVES_LOST_IN_HANDOFF, result->time, 1);
    if (alone || !window_holds(tally->measures->counters.window, result->time))
        return result->acks > 0;

    struct round_trips **trips = &tally->by_server[result->server + 1];
    if (!*trips)
        *trips = measures_round_trips(tally->measures, result->server);
    (*trips)->last_ack.endless += !result->complete;
    struct class_measures *class = tally_class(tally, result->tag);
    if (class)
        class->trips.last_ack.endless += !result->complete;
    if (!result->acks)
        return false;
    /* After a stall, the ACKs that waited are read before anything else runs. */
    const nanos answered = result->time + (result->complete ? result->last_ack : result->mean_round_trip);
    stalls_note(&tally->stalls, answered);
    if (stalls_shaped(&tally->stalls, (struct window){result->time, answered})) {
        histogram_add(&tally->measures->timings[TIMING_SET_ASIDE], answered - result->time);
        return false;
    }
    add_times(*trips, result);
    if (class)
        add_times(&class->trips, result);
    add_round_trip(tally, result);
    return true;
}

static void add_mean(struct asr_mean *mean, const struct server_trips *sums)
{
    mean->sum += sums->sum / sums->moves;
    mean->avatars++;
}

static void forget(struct server_trips *first)
{
    for (struct server_trips *sums = first->next, *next; sums; sums = next) {
        next = sums->next;
        free(sums);
    }
    *first = (struct server_trips){0};
}

void tally_retire(struct tally *tally, uint32_t bot)
{
    struct server_trips *first = &tally->current.items[bot], all = {0};
    if (first->moves == 0)
        return;
    for (const struct server_trips *sums = first; sums; sums = sums->next) {
        add_mean(&tally->by_server[sums->server + 1]->mean, sums);
        all.moves += sums->moves;
        all.sum += sums->sum;
    }
    add_mean(&tally->measures->asr_mean, &all);
    if (tally_class(tally, bot))
        add_mean(&tally_class(tally, bot)->trips.mean, &all);
    forget(first);
}

void tally_finish(struct tally *tally)
{
    for (uint32_t bot = 0; bot < tally->current.count; bot++)
        tally_retire(tally, bot);
}

void tally_clear(struct tally *tally)
{
    for (size_t bot = 0; bot < tally->current.count; bot++)
        forget(&tally->current.items[bot]);
    free(tally->current.items);
    free(tally->class_of.items);
    free(tally->joining.items);
}
