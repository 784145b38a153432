#include "bench/run/results/account.h"

#include <inttypes.h>
#include <math.h>

#include "bench/run/verdict/verdict.h"
#include "common/part/part.h"
#include "common/scenario/classes.h"
#include "common/scenario/network.h"
#include "common/wire/records.h"

#define UNEXPLAINED_LIMIT 0.01
#define ALL UINT64_MAX

static const struct {
    const char *key, *what;
} LEGS[LEG_KINDS] = {
    [LEG_MOVES] = {"moves", "moves never reached a server"},
    [LEG_FORWARDS] = {"forwards", "moves between servers never arrived"},
    [LEG_DELIVERIES] = {"deliveries", "deliveries never reached the bots"},
    [LEG_ACKS] = {"acks", "ACKs never reached the mover"},
    [LEG_SNAPSHOTS] = {"snapshots", "snapshot records never reached the bots"},
};

static const char *const LOSS_KEYS[LOSS_KINDS] = {
    [LOSS_EMULATED] = "emulated", [LOSS_OVERLOAD] = "overload",   [LOSS_LEAVES] = "leaves",
    [LOSS_KILLS] = "kills",       [LOSS_OUTSIDERS] = "outsiders", [LOSS_UNEXPLAINED] = "unexplained",
};

static uint64_t of_bots(const struct collection *collection, enum counter counter)
{
    return collection_sum(collection, ROLE_BOTS, counter);
}

static uint64_t of_servers(const struct collection *collection, enum counter counter)
{
    return collection_sum(collection, ROLE_SERVER, counter);
}

static uint64_t minus(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* What the emulated network and a hold can add to a round trip. */
static nanos longest_round_trip(const struct scenario *scenario)
{
    return scenario_patience(scenario) - LEAST_PATIENCE;
}

/* A killed server takes its last counts with it, so what a kill cost is known only by its time. */
static double share_of_time_in_kills(const struct collection *collection)
{
    const struct window window = collection->window;
    const nanos margin = longest_round_trip(collection->scenario) + 2 * SAMPLE_INTERVAL;
    nanos time = 0;
    for (size_t i = 0; collection->main && i < collection->main->measures.faults.count; i++) {
        const struct fault *fault = &collection->main->measures.faults.items[i];
        const nanos recovered = nanos_max(nanos_min(fault->recovered, window.end), fault->detected);
        if (fault->planned)
            time += nanos_max(0, nanos_min(recovered + margin, window.end) -
                                     nanos_max(fault->began - margin, window.start));
    }
    return share_of((uint64_t)time, (uint64_t)(window.end - window.start));
}

/* Such a server may still have a queue when the run ends, and nobody counts what is in that. */
static bool is_any_server_swamped(const struct collection *collection)
{
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct sample *final = &collection->parts.items[i]->final;
        const uint64_t taken = final->measured[COUNT_MOVES_IN] + final->measured[COUNT_PEER_MOVES_IN];
        if (final->total[COUNT_MOVES_SHED] && 4 * final->measured[COUNT_MOVES_SHED] >= taken)
            return true;
    }
    return false;
}

/* Gives each cause as much of what is missing as it can explain. */
static struct leg_account settle(uint64_t offered, uint64_t arrived, const uint64_t most[LOSS_KINDS])
{
    struct leg_account leg = {offered, MIN(arrived, offered)};
    uint64_t missing = leg.offered - leg.arrived;
    for (enum loss loss = 0; loss < LOSS_UNEXPLAINED; loss++) {
        leg.lost[loss] = MIN(missing, most[loss]);
        missing -= leg.lost[loss];
    }
    leg.lost[LOSS_UNEXPLAINED] = missing;
    return leg;
}

/* A bot misses a snapshot record only when a later one comes, so the window also gets some of the losses from
 * just before it. */
static uint64_t snapshots_dropped_at_the_edge(const struct collection *collection)
{
    const struct scenario *scenario = collection->scenario;
    uint64_t outside = 0;
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct sample *final = &collection->parts.items[i]->final;
        outside += final->total[COUNT_EMULATED_SNAPSHOTS] - final->measured[COUNT_EMULATED_SNAPSHOTS];
    }
    const uint64_t each = 1 + (uint64_t)(longest_round_trip(scenario) / scenario->snapshot_period);
    return MIN(outside, scenario->avatars * each);
}

static void settle_legs(struct account *account, const struct collection *collection, uint64_t overflows)
{
    const struct scenario *scenario = collection->scenario;
    const double kills = share_of_time_in_kills(collection);
    /* Servers do not tell outside avatars from bots, so nobody counts what those received or answered. */
    const uint64_t outsiders =
        collection->main && collection->main->final.total[COUNT_OUTSIDE_JOINS] ? ALL : 0;
    const uint64_t peers_shed = of_servers(collection, COUNT_PEER_MOVES_SHED);

    /* An avatar is without a server until its attachment arrives, and once its leave has. A lost attachment
     * or a server too busy to adopt it makes that longer. */
    const uint64_t planned = of_bots(collection, COUNT_MOVES_PLANNED);
    const uint64_t unattached =
        of_servers(collection, COUNT_MOVES_UNOWNED) + minus(planned, of_bots(collection, COUNT_MOVES_SENT));
    const uint64_t moves_at_a_leave =
        1 + (uint64_t)(longest_round_trip(scenario) / scenario_extremes(scenario).shortest_period);
    const uint64_t at_leaves =
        MIN(unattached, collection_sum(collection, ROLE_MAIN, COUNT_LEAVES) * moves_at_a_leave);
    const uint64_t shed = minus(of_servers(collection, COUNT_MOVES_SHED), peers_shed);
    const bool is_behind = shed || peers_shed || overflows;
    const bool is_lossy = of_bots(collection, COUNT_EMULATED_DROPS) > 0;
    /* Time alone would miss some, where more avatars are there during a kill than before, as in a ramp. */
    const uint64_t in_kills = (uint64_t)(kills * (double)planned) + (kills > 0 ? unattached - at_leaves : 0);
    account->legs[LEG_MOVES] =
        settle(planned, of_servers(collection, COUNT_MOVES_IN),
               (const uint64_t[LOSS_KINDS]){
                   [LOSS_EMULATED] = of_bots(collection, COUNT_EMULATED_MOVES) +
                                     (is_lossy && !is_behind && kills == 0 ? unattached - at_leaves : 0),
                   [LOSS_OVERLOAD] = shed + overflows * (PACKET_LIMIT / MOVE_BODY_SIZE) +
                                     (is_behind ? unattached - at_leaves : 0),
                   [LOSS_LEAVES] = at_leaves,
                   [LOSS_KILLS] = in_kills,
               });

    const uint64_t held_back = of_servers(collection, COUNT_FORWARDS_SHED);
    const uint64_t forwards = of_servers(collection, COUNT_FORWARDED_MOVES) + held_back;
    account->legs[LEG_FORWARDS] =
        settle(forwards, of_servers(collection, COUNT_PEER_MOVES_IN),
               (const uint64_t[LOSS_KINDS]){
                   [LOSS_EMULATED] = of_servers(collection, COUNT_CARD_CONGESTIONS) ? held_back : 0,
                   [LOSS_OVERLOAD] = peers_shed + held_back,
                   [LOSS_KILLS] = (uint64_t)(kills * (double)forwards),
               });

    if (scenario->replication == REPLICATION_SNAPSHOT) {
        const uint64_t skipped = of_servers(collection, COUNT_SNAPSHOTS_SKIPPED);
        const uint64_t records = of_bots(collection, COUNT_SNAPSHOT_RECORDS_DUE) + skipped;
        account->legs[LEG_SNAPSHOTS] =
            settle(records, of_bots(collection, COUNT_SNAPSHOT_RECORDS),
                   (const uint64_t[LOSS_KINDS]){
                       [LOSS_EMULATED] = of_servers(collection, COUNT_EMULATED_SNAPSHOTS) +
                                         snapshots_dropped_at_the_edge(collection),
                       [LOSS_OVERLOAD] = skipped,
                       [LOSS_KILLS] = (uint64_t)(kills * (double)records),
                   });
        return;
    }

    const uint64_t deliveries_shed = of_servers(collection, COUNT_DELIVERIES_SHED);
    const uint64_t deliveries = of_servers(collection, COUNT_SERVER_DELIVERIES) + deliveries_shed;
    const uint64_t received = of_bots(collection, COUNT_DELIVERIES);
    account->legs[LEG_DELIVERIES] =
        settle(deliveries, received,
               (const uint64_t[LOSS_KINDS]){
                   [LOSS_EMULATED] = of_servers(collection, COUNT_EMULATED_DELIVERIES),
                   [LOSS_OVERLOAD] = deliveries_shed,
                   [LOSS_KILLS] = (uint64_t)(kills * (double)deliveries),
                   [LOSS_OUTSIDERS] = outsiders,
               });

    account->legs[LEG_ACKS] = settle(
        received, of_bots(collection, COUNT_ACKS),
        (const uint64_t[LOSS_KINDS]){
            [LOSS_EMULATED] =
                of_bots(collection, COUNT_EMULATED_ACKS) + of_servers(collection, COUNT_EMULATED_ACKS),
            [LOSS_OVERLOAD] = of_bots(collection, COUNT_LATE_ACKS) + of_servers(collection, COUNT_LATE_ACKS) +
                              overflows * (PACKET_LIMIT / U32_SIZE),
            [LOSS_KILLS] = (uint64_t)(kills * (double)received),
            [LOSS_OUTSIDERS] = outsiders,
        });
}

static void find_shares(struct account *account, const struct collection *collection)
{
    double done = 1, kept = 1;
    account->overloaded = of_servers(collection, COUNT_MOVES_SHED) || of_servers(collection, COUNT_SYNC_SHED);
    for (enum leg kind = 0; kind < LEG_KINDS; kind++) {
        const struct leg_account *leg = &account->legs[kind];
        uint64_t offered = leg->offered;
        uint64_t unasked = leg->lost[LOSS_OVERLOAD] + leg->lost[LOSS_KILLS] + leg->lost[LOSS_UNEXPLAINED];
        /* A move's own server delivers it whatever becomes of the forwards, and those that were shed on
         * arrival are counted with their deliveries. */
        if (kind == LEG_FORWARDS) {
            offered += account->legs[LEG_MOVES].arrived;
            unasked = minus(unasked, of_servers(collection, COUNT_PEER_MOVES_SHED));
        }
        done *= 1 - share_of(unasked + leg->lost[LOSS_EMULATED], offered);
        kept *= 1 - share_of(unasked, offered);
        account->overloaded |= share_of(leg->lost[LOSS_OVERLOAD], offered) > LOST_SHARE_LIMIT;
    }
    account->done_share = done;
    account->lost_share = 1 - kept;
    /* Outside avatars hide the losses of the last two legs, but not the bots' moves that they left waiting.
     */
    if (account->legs[LEG_DELIVERIES].lost[LOSS_OUTSIDERS] && !of_bots(collection, COUNT_EMULATED_DROPS))
        account->lost_share = fmax(account->lost_share, share_of(of_bots(collection, COUNT_MOVES_UNANSWERED),
                                                                 account->legs[LEG_MOVES].offered));
}

static const char *find_full_link(const struct collection *collection)
{
    if (of_servers(collection, COUNT_CARD_QUEUE_DROPS) || of_servers(collection, COUNT_CARD_CONGESTIONS))
        return LIMIT_SERVER_BANDWIDTH;
    return of_servers(collection, COUNT_LINK_QUEUE_DROPS) || of_bots(collection, COUNT_LINK_QUEUE_DROPS)
               ? LIMIT_BANDWIDTH
               : NULL;
}

struct account account_draw_up(const struct collection *collection, const struct activity *activities)
{
    struct account account = {.is_known = true, .full_link = find_full_link(collection)};
    uint64_t overflows = 0;
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        account.is_known &= saved_part_counts(part, COUNT_PEER_MOVES_IN) || !part->sample_count;
        /* What a buffer that was too small dropped says nothing of the server. */
        if (part->final.role == ROLE_SERVER && !activities[i].lacked_buffer)
            overflows += activities[i].kernel_drops;
    }
    settle_legs(&account, collection, overflows);
    if (is_any_server_swamped(collection))
        for (struct leg_account *leg = account.legs; leg < account.legs + LEG_KINDS; leg++) {
            leg->lost[LOSS_OVERLOAD] += leg->lost[LOSS_UNEXPLAINED];
            leg->lost[LOSS_UNEXPLAINED] = 0;
        }
    find_shares(&account, collection);
    return account;
}

void account_judge(const struct account *account, struct collection *collection)
{
    if (!account->is_known || json_array_size(collection->problems))
        return;
    for (enum leg leg = 0; leg < LEG_KINDS; leg++) {
        const uint64_t lost = account->legs[leg].lost[LOSS_UNEXPLAINED], offered = account->legs[leg].offered;
        if (share_of(lost, offered) > UNEXPLAINED_LIMIT)
            collection_add_problem(collection, PROBLEM_UNEXPLAINED_LOSS,
                                   "%" PRIu64 " of %" PRIu64 " %s (%.1f%%), and neither the scenario nor "
                                   "overload explains it; check the network between the hosts",
                                   lost, offered, LEGS[leg].what, 100 * share_of(lost, offered));
    }
}

json_t *account_json(const struct account *account)
{
    if (!account->is_known)
        return json_null();
    json_t *json = json_object();
    for (enum leg leg = 0; leg < LEG_KINDS; leg++) {
        const struct leg_account *counts = &account->legs[leg];
        json_t *entry = json_pack("{sI sI}", "offered", (json_int_t)counts->offered, "arrived",
                                  (json_int_t)counts->arrived);
        for (enum loss loss = 0; loss < LOSS_KINDS; loss++)
            json_object_set_new(entry, LOSS_KEYS[loss], json_integer((json_int_t)counts->lost[loss]));
        json_object_set_new(json, LEGS[leg].key, entry);
    }
    return json;
}
