#include <glib.h>

#include "client/dis/state.h"
#include "common/text/units.h"

void gateway_take(struct core *core, struct bytes datagram, nanos now)
{
    struct gateway *gateway = (struct gateway *)core;
    const uint32_t exercise = gateway->options.exercise;
    if (core->state != CORE_RUNNING || now >= outside_closing_time(&gateway->outside))
        return;
    do {
        struct entity_state state;
        const enum pdu_kind kind = pdu_read(&datagram, &state);
        if (kind == PDU_ENTITY_STATE && neighbours_sent(&state))
            continue;
        const bool taken = kind == PDU_ENTITY_STATE && (!exercise || state.exercise == exercise) &&
                           entities_take(gateway, &state, now);
        core_count(core, taken ? COUNT_DIS_PDUS_IN : COUNT_DIS_SKIPPED, now, 1);
    } while (datagram.size);
}

static bool take_scenario(struct gateway *gateway, const struct message *welcome, struct error *error)
{
    g_autofree char *text = message_text(welcome);
    const struct scenario *scenario = gateway->scenario = scenario_from_text(text, error);
    if (!scenario)
        return false;
    struct dis_options *options = &gateway->options;
    options->listen = options->listen ? options->listen : scenario->dis_listen;
    options->send = options->send ? options->send : scenario->dis_send;
    options->origin = options->origin ? options->origin : scenario->dis_origin;
    options->interface = options->interface ? options->interface : scenario->dis_interface;
    options->exercise = options->exercise ? options->exercise : scenario->dis_exercise;
    uplink_set_window(&gateway->outside.client.uplink, scenario_window(scenario));
    if (!options->listen)
        return error_input(error, "the scenario has no dis-listen, so give --dis-listen ADDR:PORT");
    struct point origin = {0};
    gateway->has_plane = options->origin;
    if (options->origin && !units_parse_point(options->origin, &origin, error))
        return false;
    gateway->plane = plane_at((struct place){origin.x, origin.y});
    return true;
}

static void told(struct client *client, const struct message *message, nanos now)
{
    struct gateway *gateway = (struct gateway *)client;
    struct error error;
    if (message->type == RECORD_WELCOME && !gateway->scenario && !take_scenario(gateway, message, &error))
        uplink_fail(&client->uplink, &error);
    /* It joins afresh with its next PDU. */
    if (message->type == RECORD_REFUSED && entities_find(gateway, message->avatar))
        entities_remove(gateway, entities_find(gateway, message->avatar), now);
}

static void report_silence(struct gateway *gateway, enum hint hint, const char *when)
{
    const uint64_t *total = gateway->outside.client.core.measures.counters.total;
    if (total[COUNT_DIS_PDUS_IN])
        return;
    if (total[COUNT_DIS_SKIPPED])
        gateway_hint(gateway, hint, "heard no entity on %s %s, and skipped %ju PDUs; check --dis-exercise",
                     gateway->options.listen, when, (uintmax_t)total[COUNT_DIS_SKIPPED]);
    else
        gateway_hint(
            gateway, hint,
            "heard nothing on %s %s; check the address, the firewall and, for multicast, --dis-interface",
            gateway->options.listen, when);
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    struct gateway *gateway = (struct gateway *)core;
    struct error error;
    if (!gateway->open && outside_is_welcome(&gateway->outside)) {
        gateway->open = true;
        gateway->opened = now;
        if (!gateway->network->open(gateway->network, &gateway->options, &error))
            uplink_fail(&gateway->outside.client.uplink, &error);
    }
    nanos next = entities_advance(gateway, now);
    next = nanos_min(next, neighbours_advance(gateway, now));
    /* By then a running exercise has sent two heartbeats. */
    if (gateway->open && now < gateway->opened + DIS_TIMEOUT)
        next = nanos_min(next, gateway->opened + DIS_TIMEOUT);
    else if (gateway->open)
        report_silence(gateway, HINT_NOTHING_YET, "so far");
    core->measures.gauges[GAUGE_AVATARS] = (int64_t)slots_count(&gateway->entities.slots);
    return nanos_min(next, outside_advance(core, now, load));
}

static void finish(struct core *core, nanos now)
{
    struct gateway *gateway = (struct gateway *)core;
    const uint64_t *total = core->measures.counters.total;
    neighbours_finish(gateway, now);
    client_finish(core, now);
    if (!gateway->says_totals || !gateway->open)
        return;
    report_silence(gateway, HINT_NOTHING, "in the whole run");
    gateway_hint(gateway, HINT_TOTALS, "%ju entities; %ju PDUs in, %ju out, %ju skipped",
                 (uintmax_t)total[COUNT_DIS_ENTITIES], (uintmax_t)total[COUNT_DIS_PDUS_IN],
                 (uintmax_t)total[COUNT_DIS_PDUS_OUT], (uintmax_t)total[COUNT_DIS_SKIPPED]);
}

static void destroy(struct core *core)
{
    struct gateway *gateway = (struct gateway *)core;
    outside_clear(&gateway->outside);
    aging_clear(&gateway->entities);
    aging_clear(&gateway->neighbours);
    free(gateway->by_avatar.items);
    scenario_free(gateway->scenario);
    free(gateway);
}

struct core *gateway_new(const struct gateway_settings *settings, struct driver *driver)
{
    struct gateway *gateway = NEW(struct gateway);
    struct core *core = &gateway->outside.client.core;
    gateway->network = settings->network;
    gateway->options = settings->options;
    gateway->says_totals = settings->says_totals;
    const struct client_handlers handlers = {
        .told = told, .saw = neighbours_saw, .lost = neighbours_lost, .dropping = neighbours_lose_all};
    outside_init(&gateway->outside, handlers, driver, settings->main_address, &settings->secret);
    aging_init(&gateway->entities, sizeof(struct entity), DIS_TIMEOUT);
    aging_init(&gateway->neighbours, sizeof(struct neighbour), DIS_HEARTBEAT);
    core->calls.advance = advance;
    core->calls.finish = finish;
    core->calls.destroy = destroy;
    return core;
}
