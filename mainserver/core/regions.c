/* Region servers coming and going. An id is used once in a run. */
#include "common/scenario/site_events.h"
#include "mainserver/core/state.h"

#define LAST_ACKS_PATIENCE (500 * MILLISECOND)

uint32_t regions_in_state(const struct main_server *main, enum region_state state)
{
    uint32_t count = 0;
    for (uint32_t id = 0; id < main->regions_end; id++)
        count += main->regions[id].state == state;
    return count;
}

uint32_t region_unused_id(const struct main_server *main, uint32_t from)
{
    while (from < SERVER_LIMIT && main->regions[from].state != REGION_UNUSED)
        from++;
    return from < SERVER_LIMIT ? from : NO_SERVER;
}

void region_claim_id(struct main_server *main, uint32_t id, enum region_state state)
{
    main->regions[id] = (struct region){.state = state, .killed = NEVER, .deadline = NEVER};
    main->regions_end = id < main->regions_end ? main->regions_end : id + 1;
}

bool region_admit(struct main_server *main, struct member *member, struct error *error)
{
    const uint32_t id =
        member->session.server == NO_SERVER ? region_unused_id(main, 0) : member->session.server;
    if (id == NO_SERVER)
        return error_failed(error, "a run can have %d servers in all", SERVER_LIMIT);
    if (main->regions[id].state > REGION_RESERVED)
        return error_failed(error, "the id s%u has been used in this run", id);
    region_claim_id(main, id, REGION_JOINING);
    main->regions[id].member = member;
    member->id = id;
    main->core.measures.servers_seen++;
    return true;
}

void region_send(struct main_server *main, uint32_t id, const struct message *message)
{
    if (main->regions[id].member)
        member_send(main, main->regions[id].member, message);
}

static void tell_path(struct main_server *main, uint32_t from, uint32_t to)
{
    if (main->scenario->sites)
        region_send(main, from,
                    &(struct message){RECORD_PATH, .server = to,
                                      .path = network_path(main->scenario, at_server(from), at_server(to))});
}

static void introduce(struct main_server *main, uint32_t id, const struct message *registration)
{
    for (uint32_t other = 0; other < main->regions_end; other++)
        if (main->regions[other].address && main->regions[other].state != REGION_GONE) {
            tell_path(main, other, id);
            tell_path(main, id, other);
            region_send(main, id,
                        &(struct message){RECORD_SERVER_UP, .server = other,
                                          .text = text_bytes(main->regions[other].address)});
        }
    if (main->planning.digests.time)
        region_send(main, id, &main->planning.digests);
    region_send(main, id, &(struct message){RECORD_READY});
    main->regions[id].address = message_text(registration);
}

/* Once, with the first server. Any later one that the scenario did not plan has its site logged too. */
static void log_sites(struct main_server *main, uint32_t id)
{
    const struct scenario *scenario = main->scenario;
    if (id >= scenario_servers_ever(scenario)) {
        const struct event site = site_event_of_server(scenario, main->regions[id].logged, id);
        main_log(main, &site);
    }
    g_autoptr(GArray) events = id ? NULL : site_events_of_servers(scenario);
    for (guint i = 0; events && i < events->len; i++)
        main_log(main, &g_array_index(events, struct event, i));
}

void region_announce(struct main_server *main, uint32_t id)
{
    main->regions[id].created = main->regions[id].logged = nanos_max(main->run_time, 0);
    if (main->scenario->sites)
        log_sites(main, id);
    main_log(main, &(struct event){main->regions[id].logged, EVENT_SERVER_CREATE, .server = id,
                                   .capacity = capacity_of(&main->scenario->capacity, id)});
}

/* Not all servers in a handoff that began earlier know of this one, so it must have no moves until those end.
 */
static void activate_when_safe(struct main_server *main, uint32_t id)
{
    for (size_t slot = 0; slot < main->avatars.count; slot++) {
        const struct holding *successor = &main->avatars.items[slot].successor;
        if (successor->state != HOLDING_NONE && successor->epoch < main->regions[id].ready_epoch)
            return;
    }
    main->regions[id].state = REGION_ACTIVE;
    if (main->phase == PHASE_GATHERING)
        return;
    region_announce(main, id);
    planning_tell(main, &(struct message){RECORD_SERVER_UP, .server = id});
    ownership_pursue_all(main);
}

static void note_ready(struct main_server *main, uint32_t id)
{
    main->regions[id].ready_epoch = main->last_epoch + 1;
    activate_when_safe(main, id);
}

void region_take(struct main_server *main, uint32_t id, const struct message *message)
{
    const struct region *region = &main->regions[id];
    if (region->state == REGION_GONE)
        return;
    if (message->type == RECORD_REGISTER && !region->address)
        introduce(main, id, message);
    else if (message->type == RECORD_READY && region->address && region->state == REGION_JOINING)
        note_ready(main, id);
    else if (message->type == RECORD_SERVER_DOWN)
        cuts_note_broken(main, id, message->server);
    else if (message->type == RECORD_POSITION)
        planning_note_position(main, message);
    else if (message->type == RECORD_CPU)
        planning_note_cpu(main, id, message->load);
    else
        ownership_take(main, id, message);
}

void region_drain(struct main_server *main, uint32_t id)
{
    main->regions[id].state = REGION_DRAINING;
    planning_tell(main, &(struct message){RECORD_SERVER_DOWN, .server = id});
    ownership_pursue_all(main);
}

static void log_destroyed(struct main_server *main, uint32_t id)
{
    /* Strictly after its last assignment, since an instant applies architecture events first. */
    main_log(main, &(struct event){nanos_max(main->run_time, main->regions[id].logged + 1),
                                   EVENT_SERVER_DESTROY, .server = id});
}

static void retire(struct main_server *main, uint32_t id, bool planned)
{
    main->regions[id].state = REGION_GONE;
    main->regions[id].deadline = NEVER;
    members_tell(main, ROLE_SERVER, &(struct message){RECORD_SERVER_DOWN, .server = id});
    main_notify(main, (struct notice){NOTICE_SERVER_DOWN, id, planned});
}

void region_lost(struct main_server *main, uint32_t id, nanos last_heard, const char *cause)
{
    struct region *region = &main->regions[id];
    const enum region_state was = region->state;
    region->member = NULL;
    if (was == REGION_GONE || main->phase == PHASE_STOPPING)
        return;
    const bool planned = region->killed != NEVER;
    retire(main, id, planned);
    if (main->phase < PHASE_RUNNING) {
        main_abandon(main, PROBLEM_PROCESS, "server s%u was lost before the start: %s", id, cause);
        return;
    }
    if (was == REGION_ACTIVE || was == REGION_DRAINING)
        log_destroyed(main, id);
    if (was == REGION_ACTIVE)
        planning_tell(main, &(struct message){RECORD_SERVER_DOWN, .server = id});
    const nanos began = nanos_max(planned ? region->killed : last_heard - main->core.measures.zero, 0);
    ownership_lose_server(main, id,
                          (struct fault){id, 0, planned, began, nanos_max(main->run_time, 0), NEVER});
}

/* What the servers own does not add up while handoffs are under way: an avatar may have left one and not yet
 * reached the next, and in a swap the newcomers are in before the leavers are out. */
void regions_tell_counts(struct main_server *main)
{
    const bool in_window = window_holds(main->core.measures.counters.window, main->run_time);
    for (uint32_t id = 0; id < main->regions_end; id++) {
        struct region *region = &main->regions[id];
        if (region->assigned != region->assigned_told)
            region_send(main, id, &(struct message){RECORD_ASSIGNED, .count = region->assigned});
        region->assigned_told = region->assigned;
        if (!in_window || region->assigned <= region->peak_assigned)
            continue;
        region->peak_assigned = region->assigned;
        region_send(main, id, &(struct message){RECORD_PEAK, .count = region->assigned});
    }
}

void regions_advance(struct main_server *main)
{
    const struct scenario *scenario = main->scenario;
    for (uint32_t id = 0; main->phase != PHASE_STOPPING && id < main->regions_end; id++) {
        struct region *region = &main->regions[id];
        if (region->state == REGION_JOINING && region->ready_epoch)
            activate_when_safe(main, id);
        if (region->state == REGION_DRAINING && !region->holdings) {
            log_destroyed(main, id);
            members_tell(main, ROLE_SERVER, &(struct message){RECORD_SERVER_EMPTY, .server = id});
            region->state = REGION_DRAINED;
            region->deadline = main->now + LAST_ACKS_PATIENCE + scenario_patience(scenario) - LEAST_PATIENCE;
        }
        if (!region->member || main->now < region->deadline)
            continue;
        region->deadline = NEVER;
        if (region->state == REGION_DRAINED) {
            region_send(main, id, &(struct message){RECORD_STOP});
            retire(main, id, true);
        } else {
            cuts_expel(main, id);
        }
    }
}
