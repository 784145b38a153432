#include "bench/run/scoring/awareness.h"

#include "bench/run/scoring/truth.h"
#include "bench/support/sorter/sorter.h"
#include "common/base/slots.h"
#include "common/scenario/classes.h"
#include "common/scenario/network.h"
#include "common/stats/measures.h"

/* A delivery, with the planned time of its move. Avatars are slots. */
struct receipt {
    nanos time;
    uint32_t mover, recipient;
};

/* Each mark holds the number of the last move for which it was true. */
struct avatar {
    nanos phase, period;
    uint64_t expected, racing, received;
};

struct awareness {
    const struct scenario *scenario;
    struct window window;
    struct truth *truth;
    struct slots slots;
    ARRAY(struct avatar) avatars;
    ARRAY(uint32_t) avatar_of_visit;
    struct sorter *receipts;
    const struct receipt *next_receipt;
    ARRAY(struct receipt) instant; /* receipts of one time that no move has claimed yet */
    struct awareness_score score;
};

nanos awareness_race_time(const struct scenario *scenario, nanos longest_hold)
{
    const struct worst_case worst = network_worst_case(scenario);
    /* A stream loses nothing, but one avatar's move can overtake another's that has to be sent again. */
    const nanos resent = scenario->transport == TRANSPORT_TCP && worst.loss > 0 ? RETRANSMISSION : 0;
    return 2 * (worst.client + worst.server + longest_hold) + resent + 5 * MILLISECOND;
}

struct awareness *awareness_new(const struct scenario *scenario, const struct population *population,
                                struct window window, nanos race_time, const char *spill_folder)
{
    struct awareness *awareness = NEW(struct awareness);
    awareness->scenario = scenario;
    awareness->window = window;
    awareness->truth = truth_new(scenario, population, window, race_time);
    awareness->receipts = sorter_new(sizeof(struct receipt), SORTER_USUAL_MEMORY, spill_folder);
    size_t count = 0;
    const struct visit *visits = population_visits(population, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = slots_find(&awareness->slots, visits[i].avatar);
        if (slot == NO_SLOT) {
            slot = slots_take(&awareness->slots, visits[i].avatar);
            ARRAY_COVER(awareness->avatars, slot);
            awareness->avatars.items[slot].phase = population_phase(population, visits[i].avatar);
            awareness->avatars.items[slot].period = avatar_traits(scenario, visits[i].avatar).move_period;
        }
        ARRAY_PUSH(awareness->avatar_of_visit) = slot;
    }
    return awareness;
}

void awareness_add(struct awareness *awareness, struct delivery delivery)
{
    const struct scenario *scenario = awareness->scenario;
    struct receipt receipt = {.mover = slots_find(&awareness->slots, delivery.mover),
                              .recipient = slots_find(&awareness->slots, delivery.recipient)};
    if (receipt.mover == NO_SLOT || receipt.recipient == NO_SLOT ||
        __builtin_mul_overflow(delivery.sequence, awareness->avatars.items[receipt.mover].period,
                               &receipt.time) ||
        receipt.time >= awareness->window.end)
        return;
    receipt.time += awareness->avatars.items[receipt.mover].phase;
    if (window_holds(awareness->window, receipt.time) &&
        move_is_scored(scenario->seed, scenario->score, delivery.mover, delivery.sequence))
        sorter_add(awareness->receipts, &receipt);
}

/* Leaves the receipts of `time` in `instant`. Earlier ones that are left are of moves that nobody planned. */
static void gather_receipts(struct awareness *awareness, nanos time)
{
    if (awareness->instant.count && awareness->instant.items[0].time < time) {
        awareness->score.spurious += awareness->instant.count;
        awareness->instant.count = 0;
    }
    for (; awareness->next_receipt && awareness->next_receipt->time <= time;
         awareness->next_receipt = sorter_next(awareness->receipts))
        if (awareness->next_receipt->time < time)
            awareness->score.spurious++;
        else
            ARRAY_PUSH(awareness->instant) = *awareness->next_receipt;
}

static void mark_neighbours(struct awareness *awareness, uint32_t mover)
{
    struct awareness_score *score = &awareness->score;
    size_t count = 0;
    const struct neighbour *neighbours = truth_neighbours(awareness->truth, &count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = awareness->avatar_of_visit.items[neighbours[i].visit];
        struct avatar *avatar = &awareness->avatars.items[slot];
        /* One that leaves and joins again within the race time comes up twice. */
        if (slot == mover || avatar->racing == score->moves)
            continue;
        if (neighbours[i].racing) {
            avatar->racing = score->moves;
            score->racing++;
        } else {
            avatar->expected = score->moves;
            score->expected++;
            score->missed++;
        }
    }
}

static void claim_receipts(struct awareness *awareness, uint32_t mover)
{
    struct awareness_score *score = &awareness->score;
    size_t unclaimed = 0;
    for (size_t i = 0; i < awareness->instant.count; i++) {
        const struct receipt receipt = awareness->instant.items[i];
        struct avatar *avatar = &awareness->avatars.items[receipt.recipient];
        if (receipt.mover != mover) {
            awareness->instant.items[unclaimed++] = receipt;
            continue;
        }
        if (avatar->received == score->moves)
            score->doubled++;
        else if (avatar->expected == score->moves)
            score->missed--;
        else if (avatar->racing != score->moves)
            score->spurious++;
        avatar->received = score->moves;
    }
    awareness->instant.count = unclaimed;
}

bool awareness_finish(struct awareness *awareness, struct awareness_score *score, struct error *error)
{
    awareness->next_receipt = sorter_next(awareness->receipts);
    for (const struct planned_move *move = NULL; (move = truth_next_move(awareness->truth));) {
        const uint32_t mover = awareness->avatar_of_visit.items[move->visit];
        awareness->score.moves++;
        mark_neighbours(awareness, mover);
        gather_receipts(awareness, move->time);
        claim_receipts(awareness, mover);
    }
    gather_receipts(awareness, NEVER);
    *score = awareness->score;
    const bool sound = sorter_close(awareness->receipts, error);
    truth_free(awareness->truth);
    slots_clear(&awareness->slots);
    free(awareness->avatars.items);
    free(awareness->avatar_of_visit.items);
    free(awareness->instant.items);
    free(awareness);
    return sound;
}
