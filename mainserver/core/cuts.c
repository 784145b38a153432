/* Cut links. The main server passes on the inquiries that common/link/watch.h describes, hears of the cuts
 * that they prove, and ends one between two servers by telling one of them to go. */
#include "mainserver/core/state.h"

/* A server that loses a peer has most often just seen it die, a moment before the main server does. */
#define CUT_PATIENCE SECOND

static bool is_up(const struct main_server *main, uint32_t id)
{
    return id < main->regions_end && main->regions[id].member && main->regions[id].address &&
           main->regions[id].state != REGION_GONE;
}

static void pass_answer(struct main_server *main, const struct message *answer)
{
    if (answer->role == ROLE_SERVER) {
        if (is_up(main, answer->id))
            region_send(main, answer->id, answer);
        return;
    }
    for (struct list *node = main->members.next; node != &main->members; node = node->next) {
        struct member *member = CONTAINER_OF(node, struct member, node);
        if (member->role == ROLE_BOTS && member->id == answer->id)
            member_send(main, member, answer);
    }
}

/* Both ends of a cut may report it, and go on doing so while it lasts. */
static bool is_news(struct main_server *main, const struct member *reporter, uint32_t server)
{
    const uint64_t end = reporter->role == ROLE_SERVER ? reporter->id : SERVER_LIMIT + (uint64_t)reporter->id;
    const uint64_t pair = MAX(end, server) * SERVER_LIMIT + MIN(end, server);
    return g_hash_table_add(main->cuts, GSIZE_TO_POINTER(pair));
}

static void take_cut(struct main_server *main, const struct member *reporter, uint32_t server, nanos silence)
{
    struct region *region = &main->regions[server];
    const bool from_bots = reporter->role == ROLE_BOTS;
    region->is_cut_from_bots |= from_bots;
    if (!from_bots && silence >= SILENCE_LIMIT - CUT_PATIENCE)
        cuts_note_broken(main, reporter->id, server);
    if (main->phase < PHASE_RUNNING || !is_news(main, reporter, server))
        return;
    g_autofree char *other_end =
        from_bots ? g_strdup_printf("bots process %u", reporter->id)
                  : g_strdup_printf("server s%u at %s", reporter->id, main->regions[reporter->id].address);
    const bool over_udp = from_bots && main->scenario->transport == TRANSPORT_UDP;
    measures_add_problem(&main->core.measures, PROBLEM_CUT_LINK,
                         "%s was cut off from server s%u at %s (%s) after %.1f s, though both were running",
                         other_end, server, region->address, over_udp ? "UDP" : "TCP",
                         nanos_to_seconds(nanos_max(main->run_time - silence, 0)));
}

void cuts_take(struct main_server *main, const struct member *member, const struct message *message)
{
    if (member->role == ROLE_CLIENT || (member->role == ROLE_SERVER && !is_up(main, member->id)) ||
        !is_up(main, message->server))
        return;
    if (message->type == RECORD_INQUIRY)
        region_send(main, message->server,
                    &(struct message){RECORD_INQUIRY, .role = member->role, .id = member->id,
                                      .server = message->server});
    else if (message->type == RECORD_ALIVE)
        pass_answer(main, message);
    else
        take_cut(main, member, message->server, message->time);
}

/* The later id goes, which is the one that was calling if they never met. */
void cuts_note_broken(struct main_server *main, uint32_t reporter, uint32_t lost)
{
    if (lost >= main->regions_end || !main->regions[lost].member ||
        main->regions[lost].state >= REGION_DRAINED)
        return;
    const bool reporter_goes = main->regions[reporter].state == REGION_JOINING ||
                               (main->regions[lost].state != REGION_JOINING && reporter > lost);
    struct region *region = &main->regions[reporter_goes ? reporter : lost];
    if (region->state >= REGION_DRAINED)
        return;
    region->cut_from = reporter_goes ? lost : reporter;
    region->deadline = nanos_min(region->deadline, main->now + CUT_PATIENCE);
}

void cuts_expel(struct main_server *main, uint32_t id)
{
    const struct region *region = &main->regions[id], *other = &main->regions[region->cut_from];
    if (other->state >= REGION_DRAINED || other->member->expelled)
        return;
    struct error reason;
    error_set(&reason, STATUS_FAILED, "server s%u at %s has no connection to s%u at %s", id, region->address,
              region->cut_from, other->address);
    if (main->phase < PHASE_RUNNING) {
        main_abandon(main, PROBLEM_CUT_LINK, "%s", reason.message);
        return;
    }
    measures_add_problem(&main->core.measures, PROBLEM_CUT_LINK, "%s", reason.message);
    member_expel(main, region->member, reason.message);
}
