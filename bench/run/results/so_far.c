#include "bench/run/results/so_far.h"

#include "bench/run/results/account.h"
#include "bench/run/results/validity.h"
#include "common/base/order.h"
#include "common/scenario/network.h"

struct daemon_so_far {
    struct saved_part *part;
    uint64_t earlier_drops, earlier_small_buffer_drops; /* before the window */
};

/* What had set out on each leg by some time. */
struct offers {
    nanos time;
    uint64_t offered[LEG_KINDS];
};

struct so_far {
    GTree *daemons; /* of struct daemon_so_far, by role and then id, as a collection has them */
    GQueue offers;  /* the oldest first */
};

static void *key_of(uint64_t role, uint64_t id)
{
    return GSIZE_TO_POINTER(role << 32 | (uint32_t)id);
}

static int compare_keys(const void *one, const void *other, void *unused)
{
    (void)unused;
    return ORDER(GPOINTER_TO_SIZE(one), GPOINTER_TO_SIZE(other));
}

static void free_daemon(void *daemon)
{
    saved_part_free(((struct daemon_so_far *)daemon)->part);
    g_free(daemon);
}

struct so_far *so_far_new(void)
{
    struct so_far *so_far = g_new0(struct so_far, 1);
    so_far->daemons = g_tree_new_full(compare_keys, NULL, NULL, free_daemon);
    g_queue_push_tail(&so_far->offers, g_new0(struct offers, 1));
    return so_far;
}

void so_far_free(struct so_far *so_far)
{
    g_tree_unref(so_far->daemons);
    g_queue_clear_full(&so_far->offers, g_free);
    g_free(so_far);
}

void so_far_take(struct so_far *so_far, struct saved_part *part)
{
    const struct sample *sample = &part->final;
    struct daemon_so_far *daemon = g_tree_lookup(so_far->daemons, key_of(sample->role, sample->id));
    if (!daemon) {
        daemon = g_new0(struct daemon_so_far, 1);
        g_tree_insert(so_far->daemons, key_of(sample->role, sample->id), daemon);
    }
    /* Drops that may have come in the warm-up are left to the final verdict, which has finer samples. */
    if (!daemon->part || daemon->part->final.time < sample->window.start) {
        daemon->earlier_drops = sample->total[COUNT_KERNEL_DROPS];
        daemon->earlier_small_buffer_drops = sample->total[COUNT_SMALL_BUFFER_DROPS];
    }
    saved_part_free(daemon->part);
    daemon->part = part;
}

const struct saved_part *so_far_part(const struct so_far *so_far, enum role role, uint64_t id)
{
    const struct daemon_so_far *daemon = g_tree_lookup(so_far->daemons, key_of(role, id));
    return daemon ? daemon->part : NULL;
}

/* Work is lost only once it has had its patience to arrive. So whatever set out since then is excused. */
static void excuse_work_on_its_way(struct so_far *so_far, struct account *account, nanos now, nanos overdue)
{
    struct offers *latest = g_new(struct offers, 1);
    latest->time = now;
    for (enum leg leg = 0; leg < LEG_KINDS; leg++)
        latest->offered[leg] = account->legs[leg].offered;
    g_queue_push_tail(&so_far->offers, latest);
    while (((const struct offers *)g_queue_peek_nth(&so_far->offers, 1))->time < overdue)
        g_free(g_queue_pop_head(&so_far->offers));

    const struct offers *due = g_queue_peek_head(&so_far->offers);
    for (enum leg leg = 0; leg < LEG_KINDS; leg++) {
        uint64_t *unexplained = &account->legs[leg].lost[LOSS_UNEXPLAINED];
        *unexplained -= MIN(*unexplained, latest->offered[leg] - due->offered[leg]);
    }
}

json_t *so_far_judge(struct so_far *so_far, struct scenario *scenario, nanos heard)
{
    struct collection collection = {.scenario = scenario,
                                    .started = true,
                                    .is_under_way = true,
                                    .merged = NEW(struct measures),
                                    .problems = json_array(),
                                    .causes = json_array(),
                                    .notes = json_array()};
    g_autofree struct activity *activities = g_new0(struct activity, g_tree_nnodes(so_far->daemons) + 1);
    nanos now = 0;
    for (GTreeNode *node = g_tree_node_first(so_far->daemons); node; node = g_tree_node_next(node)) {
        const struct daemon_so_far *daemon = g_tree_node_value(node);
        const struct sample *sample = &daemon->part->final;
        activities[collection.parts.count] = (struct activity){
            .longest_hold_ms = nanos_to_ms(sample->gauges[GAUGE_LONGEST_HOLD]),
            .kernel_drops = sample->total[COUNT_KERNEL_DROPS] - daemon->earlier_drops,
            .lacked_buffer = sample->total[COUNT_SMALL_BUFFER_DROPS] > daemon->earlier_small_buffer_drops};
        ARRAY_PUSH(collection.parts) = daemon->part;
        collection_merge_part(&collection, daemon->part);
        now = nanos_max(now, sample->time);
    }
    collection.main = so_far_part(so_far, ROLE_MAIN, 0);
    /* Over a sliver of a window, a share of its time would mean nothing. */
    const struct window whole = scenario_window(scenario);
    collection.window =
        (struct window){whole.start, now < whole.start + SECOND ? whole.start : nanos_min(now, whole.end)};

    validity_judge(&collection, activities);
    struct account account = account_draw_up(&collection, activities);
    excuse_work_on_its_way(so_far, &account, now, nanos_min(heard, now) - scenario_patience(scenario));
    account_judge(&account, &collection);
    json_t *verdict = json_pack("{sb sO sO s{sO sb sf sf}}", "valid", !json_array_size(collection.problems),
                                "problems", collection.problems, "notes", collection.notes, "verdict",
                                "causes", collection.causes, "overloaded", account.overloaded, "done_share",
                                account.done_share, "lost_share", account.lost_share);
    /* The parts and the scenario were only lent to it. */
    collection.parts.count = 0;
    collection.scenario = NULL;
    collection_clear(&collection);
    return verdict;
}

bool so_far_is_overloaded(const struct sample *earlier, const struct sample *latest)
{
    static const enum counter SIGNS[] = {COUNT_MOVES_SHED, COUNT_SYNC_SHED, COUNT_SNAPSHOTS_SKIPPED};
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++)
        if (latest->total[SIGNS[i]] > earlier->total[SIGNS[i]])
            return true;
    /* What a buffer that was too small dropped says nothing of the server. */
    return latest->total[COUNT_KERNEL_DROPS] > earlier->total[COUNT_KERNEL_DROPS] &&
           latest->total[COUNT_SMALL_BUFFER_DROPS] == earlier->total[COUNT_SMALL_BUFFER_DROPS];
}

bool so_far_is_late(const struct saved_part *earlier, const struct saved_part *latest)
{
    const struct histogram *before = &earlier->measures.timings[TIMING_SEND_LATENESS];
    const struct histogram *after = &latest->measures.timings[TIMING_SEND_LATENESS];
    g_autofree struct histogram *between = g_new0(struct histogram, 1);
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        between->buckets[bucket] = after->buckets[bucket] - before->buckets[bucket];
        if (!between->buckets[bucket])
            continue;
        between->max = histogram_bucket_start(bucket);
        between->min = between->count ? between->min : between->max;
        between->count += between->buckets[bucket];
    }
    nanos p99 = 0;
    return validity_is_late(between, &p99);
}
