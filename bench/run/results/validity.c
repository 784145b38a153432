#include "bench/run/results/validity.h"

#include <inttypes.h>

#include "bench/run/results/engine.h"
#include "bench/run/results/network.h"
#include "bench/run/results/set_aside.h"
#include "common/text/numbers.h"

#define LATENESS_LIMIT (10 * MILLISECOND)

static void judge_part(struct collection *collection, const struct saved_part *part)
{
    const struct daemon_name name = part_name(part);
    for (size_t i = 0; i < part->measures.problems.count; i++)
        collection_add_problem(collection, part->measures.problems.items[i].cause, "%s: %s", name.text,
                               part->measures.problems.items[i].text);
    if (part->failure)
        collection_add_problem(collection, PROBLEM_RECORDS, "%s: %s", name.text, part->failure);
    const bool explained = part->final.role == ROLE_SERVER && collection_fault(collection, part->final.id);
    if (!part->reported && !explained)
        collection_add_problem(collection, PROBLEM_PROCESS,
                               "%s ended without its final report; its last sample is from %.1f s", name.text,
                               nanos_to_seconds(part->sampled.end));
}

static void judge_faults(struct collection *collection)
{
    for (size_t i = 0; collection->main && i < collection->main->measures.faults.count; i++) {
        const struct fault *fault = &collection->main->measures.faults.items[i];
        if (!fault->planned)
            collection_add_problem(collection, PROBLEM_PROCESS,
                                   "s%" PRIu32 " died or fell silent at %.1f s, unplanned", fault->server,
                                   nanos_to_seconds(fault->began));
    }
}

static void find_missing_parts(struct collection *collection)
{
    bool present[SERVER_LIMIT] = {0};
    size_t named = 0;
    for (size_t i = 0; i < collection->parts.count; i++)
        if (collection->parts.items[i]->final.role == ROLE_SERVER)
            present[collection->parts.items[i]->final.id] = true;
    for (unsigned id = 0; id < SERVER_LIMIT; id++)
        if (collection->served[id] && !present[id]) {
            collection_add_problem(collection, PROBLEM_RECORDS, "the part of s%u is missing", id);
            named++;
        }
    const size_t servers = collection_count(collection, ROLE_SERVER);
    if (!collection->main)
        collection_add_problem(collection, PROBLEM_RECORDS, "the main server's part is missing");
    else if (servers + named < collection->main->measures.servers_seen)
        collection_add_problem(collection, PROBLEM_RECORDS,
                               "there are parts of only %zu of the %" PRIu32 " servers", servers,
                               collection->main->measures.servers_seen);
    if (collection_lacks_bots(collection))
        collection_add_problem(collection, PROBLEM_RECORDS, "the part of a bots process is missing");
    if (collection->scenario->dis_listen && !collection->simulated &&
        !collection_count(collection, ROLE_CLIENT))
        collection_add_problem(collection, PROBLEM_RECORDS, "the DIS gateway's part is missing");
}

bool validity_is_late(const struct histogram *lateness, nanos *p99)
{
    return histogram_percentile(lateness, 0.99, p99) && *p99 > LATENESS_LIMIT;
}

static void judge_bots(struct collection *collection, const struct activity *activities)
{
    const struct histogram *lateness = &collection->merged->timings[TIMING_SEND_LATENESS];
    nanos p99 = 0;
    if (validity_is_late(lateness, &p99))
        collection_add_problem(
            collection, PROBLEM_BOTS,
            "the bots were late: their p99 send lateness was %.1f ms, over 10 ms; give them more cores or "
            "less load",
            nanos_to_ms(p99));
    const uint64_t planned = collection_sum(collection, ROLE_BOTS, COUNT_MOVES_PLANNED);
    if (lateness->endless * 100 > lateness->count + lateness->endless)
        collection_add_problem(collection, PROBLEM_BOTS,
                               "the bots were late: they never sent %" PRIu64 " of %" PRIu64 " moves",
                               lateness->endless, planned);
    for (size_t i = 0; i < collection->parts.count; i++)
        if (collection->parts.items[i]->final.role == ROLE_BOTS && activities[i].kernel_drops &&
            !activities[i].lacked_buffer)
            collection_add_problem(collection, PROBLEM_BOTS,
                                   "the bots' own sockets dropped %" PRIu64
                                   " datagrams in %s; give them more cores or less load",
                                   activities[i].kernel_drops, part_name(collection->parts.items[i]).text);
    if (!planned && collection_count(collection, ROLE_BOTS))
        remark(collection->notes, "the bots had no move planned in the measured window");
}

static void note_overload(struct collection *collection, const struct activity *activities)
{
    size_t holding = 0, shedding = 0;
    for (size_t i = 0; i < collection->parts.count; i++) {
        holding += collection->scenario->hold == HOLD_AUTO && activities[i].longest_hold_ms > 0;
        shedding += collection->parts.items[i]->final.measured[COUNT_MOVES_SHED] > 0;
    }
    const size_t servers = collection_count(collection, ROLE_SERVER);
    if (holding)
        remark(collection->notes,
               "%zu of %zu servers were saturated, or saw moves finish late, and so held records, which "
               "lowers CPU%% and raises ASR; "
               "compare runs with a fixed --hold",
               holding, servers);
    if (shedding)
        remark(collection->notes, "%zu of %zu servers were overloaded and shed moves", shedding, servers);
}

/* Servers do not tell outside avatars from bots, so what those were sent shows only as a difference. */
static void note_outsiders(struct collection *collection)
{
    const uint64_t avatars = collection->main ? collection->main->final.total[COUNT_OUTSIDE_JOINS] : 0;
    if (!avatars)
        return;
    remark(collection->notes,
           "outside clients joined with %" PRIu64 " avatars, which add to the servers' load; the bots' round "
           "trips include the wait for their ACKs",
           avatars);
    const uint64_t sent = collection_sum(collection, ROLE_BOTS, COUNT_MOVES_SENT);
    const uint64_t complete = collection_sum(collection, ROLE_BOTS, COUNT_MOVES_COMPLETE);
    const uint64_t delivered = collection_sum(collection, ROLE_SERVER, COUNT_SERVER_DELIVERIES);
    const uint64_t to_bots = collection_sum(collection, ROLE_BOTS, COUNT_DELIVERIES);
    if (sent > complete && delivered > to_bots)
        remark(collection->notes,
               "%" PRIu64 " moves never completed, and up to %" PRIu64 " deliveries went to outside avatars: "
               "a client that does not ACK, stalls or dies leaves the moves around it incomplete",
               sent - complete, delivered - to_bots);
}

static void judge_window(struct collection *collection)
{
    if (!collection->started)
        collection_add_problem(collection, PROBLEM_PROCESS, "the run never started");
    else if (collection->window.end <= collection->window.start)
        collection_add_problem(collection, PROBLEM_WINDOW,
                               "nothing was measured: the run ended before its warm-up of %s s did",
                               seconds_text(collection->window.start).text);
}

void validity_judge(struct collection *collection, const struct activity *activities)
{
    if (!collection->is_under_way)
        judge_window(collection);
    judge_faults(collection);
    network_judge(collection, activities);
    for (size_t i = 0; i < collection->parts.count; i++)
        judge_part(collection, collection->parts.items[i]);
    if (collection->started && !collection->is_under_way)
        find_missing_parts(collection);
    if (collection->window.end > collection->window.start)
        (collection->engine ? engine_judge : judge_bots)(collection, activities);
    set_aside_judge(collection);
    note_overload(collection, activities);
    note_outsiders(collection);
}
