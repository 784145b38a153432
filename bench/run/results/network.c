#include "bench/run/results/network.h"

#include <inttypes.h>
#include <math.h>

#include "bench/support/output/fields.h"
#include "common/io/buffers.h"

#define FULL_SHARE_LIMIT 0.05 /* of the window */

enum {
    LONGEST_RUN = 64, /* datagrams */
};

/* Servers send datagrams only to clients, and clients only to servers. So what one side sent and the other
 * never read was dropped, and what the kernel did not count of that was inside the runs that it did count. */
static void count_drops_at(const struct collection *collection, struct activity *activities, bool at_servers)
{
    double unread = 0, in_runs = 0, counted = 0;
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct sample *final = &collection->parts.items[i]->final;
        if ((final->role == ROLE_SERVER) == at_servers) {
            unread -= (double) final->total[COUNT_DATAGRAMS_IN];
            counted += (double) final->total[COUNT_KERNEL_DROPS];
        } else {
            unread += (double) final->total[COUNT_DATAGRAMS_OUT];
            in_runs += (double) final->total[COUNT_DATAGRAMS_IN_RUNS];
        }
    }
    const double dropped = fmin(unread, fmin(counted + in_runs, counted * LONGEST_RUN));
    if (dropped <= counted)
        return;
    /* Shared out by the kernel's counts, and rounded so that the shares add up. */
    double so_far = 0;
    for (size_t i = 0; i < collection->parts.count; i++) {
        if ((collection->parts.items[i]->final.role == ROLE_SERVER) != at_servers)
            continue;
        const double before = so_far;
        so_far += (double)activities[i].kernel_drops * dropped / counted;
        activities[i].kernel_drops = (uint64_t)(round(so_far) - round(before));
    }
}

void network_count_drops(const struct collection *collection, struct activity *activities)
{
    /* What went to a dead process or an outside client was never counted at its far end. */
    if (!collection->main || collection->main->final.total[COUNT_OUTSIDE_JOINS])
        return;
    for (size_t i = 0; i < collection->parts.count; i++)
        if (!collection->parts.items[i]->reported)
            return;
    count_drops_at(collection, activities, true);
    count_drops_at(collection, activities, false);
}

static const char *host_of(const struct saved_part *part)
{
    return field_string(part->origin, "host", "?");
}

static void judge_sending(struct collection *collection, const struct saved_part *part)
{
    const uint64_t *counts = part->final.measured;
    const uint64_t refused = counts[COUNT_SENDS_REFUSED];
    const double full_share = fmin((double)counts[COUNT_LINK_FULL_TIME] /
                                       (double)(collection->window.end - collection->window.start),
                                   1);
    if (full_share > FULL_SHARE_LIMIT || refused > counts[COUNT_SMALL_BUFFER_REFUSALS]) {
        g_autoptr(GString) signs = g_string_new(NULL);
        if (full_share > 0)
            g_string_printf(signs, " stood in its queue for %.0f%% of the window%s", 100 * full_share,
                            refused ? ", and" : "");
        if (refused)
            g_string_append_printf(signs, " could not send %" PRIu64 " of %" PRIu64 " datagrams", refused,
                                   refused + counts[COUNT_DATAGRAMS_OUT]);
        collection_add_problem(collection, PROBLEM_FULL_LINK,
                               "the network link of host %s was full: %s%s; use a faster link or more hosts",
                               host_of(part), part_name(part).text, signs->str);
    } else if (refused) {
        collection_add_problem(collection, PROBLEM_SMALL_BUFFER,
                               "%s could not send %" PRIu64
                               " datagrams in bursts, since host %s grants smaller "
                               "send buffers than dve asks for; run `sysctl -w net.core.wmem_max=%d` there",
                               part_name(part).text, refused, host_of(part), DATAGRAM_BUFFER_SIZE);
    }
}

static void judge_receiving(struct collection *collection, const struct saved_part *part,
                            const struct activity *activity)
{
    const uint32_t asked = collection->scenario->receive_buffer;
    const int64_t granted = part->final.gauges[GAUGE_RECEIVE_BUFFER];
    if (activity->lacked_buffer)
        collection_add_problem(collection, PROBLEM_SMALL_BUFFER,
                               "%s lost %" PRIu64 " datagrams, since host %s grants smaller receive buffers "
                               "than dve asks for; run `sysctl -w net.core.rmem_max=%" PRIu32 "` there",
                               part_name(part).text, activity->kernel_drops, host_of(part),
                               MAX(asked, DATAGRAM_BUFFER_SIZE));
    else if (granted && granted + 1 < asked) /* the kernel's own most is one byte under the option's */
        remark(collection->notes,
               "servers on host %s got receive buffers of %" PRId64 " bytes, not the %" PRIu32
               " asked for, because of net.core.rmem_max",
               host_of(part), granted, asked);
}

static void note_single_sends(struct collection *collection, const struct saved_part *part)
{
    static const char *const REASONS[] = {
        [RUNS_REFUSED_BY_KERNEL] = "its kernel does not split runs of them (UDP_SEGMENT)",
        [RUNS_REFUSED_BY_MTU] = "its MTU is too small for a full one, which the kernel must then fragment",
        [RUNS_REFUSED_BY_DEVICE] = "its network device or tunnel takes no runs of them (UDP_SEGMENT)",
    };
    const uint64_t refusal = (uint64_t)part->final.gauges[GAUGE_RUN_REFUSAL];
    if (refusal && refusal < COUNT_OF(REASONS) && part->final.total[COUNT_DATAGRAMS_OUT])
        remark(collection->notes,
               "host %s fell back to sending datagrams one by one, since %s; on busy sockets that takes "
               "several times the CPU",
               host_of(part), REASONS[refusal]);
}

void network_judge(struct collection *collection, const struct activity *activities)
{
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        if (collection->window.end > collection->window.start)
            judge_sending(collection, part);
        judge_receiving(collection, part, &activities[i]);
        note_single_sends(collection, part);
    }
}
