#include "common/link/uplink.h"

#define CALL_INTERVAL (200 * MILLISECOND)
#define FIRST_PINGS 8

void uplink_init(struct uplink *uplink, struct core *core, struct driver *driver, const char *address,
                 const struct secret *secret,
                 void (*handle)(struct uplink *uplink, const struct message *message, nanos now))
{
    *uplink = (struct uplink){
        .secret = *secret,
        .address = memory_text(address, strlen(address)),
        .wanted_server = NO_SERVER,
        .handle = handle,
        .call_patience = 60 * SECOND,
        .first_call = NEVER,
        .zero = NEVER,
        .run_end = NEVER,
    };
    outbox_init(&uplink->outbox, OUTBOX_SESSIONS, core, driver);
}

void uplink_clear(struct uplink *uplink)
{
    const struct core *core = uplink->outbox.core;
    if (core->state == CORE_FAILED && uplink->session.state == SESSION_OPEN) {
        uplink_send(uplink, &(struct message){RECORD_FAILED, .text = text_bytes(core->error.message)});
        outbox_advance(&uplink->outbox, uplink->advanced);
    }
    outlet_close(&uplink->outbox, &uplink->session.outlet);
    outbox_clear(&uplink->outbox);
    free(uplink->address);
}

void uplink_send(struct uplink *uplink, const struct message *message)
{
    outlet_send(&uplink->outbox, &uplink->session.outlet, message);
}

void uplink_set_window(struct uplink *uplink, struct window window)
{
    uplink->outbox.core->measures.counters.window = window;
    uplink->run_end = window.end;
}

void uplink_fail(struct uplink *uplink, const struct error *error)
{
    struct core *core = uplink->outbox.core;
    core_fail(core, "%s", error->message);
    core->error.status = error->status;
}

static void set_run_clock(struct uplink *uplink)
{
    struct measures *measures = &uplink->outbox.core->measures;
    measures->gauges[GAUGE_CLOCK_ERROR] = uplink->clock.error;
    if (uplink->zero == NEVER || !uplink->clock.taken)
        return;
    measures->zero = uplink->zero - uplink->clock.offset;
    measures->started = true;
}

static void ping(struct uplink *uplink, nanos now)
{
    uplink_send(uplink, &(struct message){RECORD_PING, .time = now});
    uplink->next_ping = now + PING_INTERVAL;
}

static void take_pong(struct uplink *uplink, const struct message *pong, nanos now)
{
    clock_sync_add(&uplink->clock, pong->time, pong->clock, now);
    uplink->lease_end = pong->time + LEASE;
    set_run_clock(uplink);
    /* The first few pings follow each other, for a good estimate before the start. */
    if (uplink->clock.taken < FIRST_PINGS)
        ping(uplink, now);
}

static void take_message(struct uplink *uplink, const struct message *message, nanos now)
{
    struct core *core = uplink->outbox.core;
    switch (message->type) {
    case RECORD_PONG:
        take_pong(uplink, message, now);
        return;
    case RECORD_WELCOME:
        core->measures.run = message->run;
        core->measures.id = message->id;
        break;
    case RECORD_START:
        uplink->zero = message->clock;
        set_run_clock(uplink);
        break;
    case RECORD_END:
        uplink->run_end = nanos_min(uplink->run_end, message->time);
        measures_end_window(&core->measures, message->time);
        break;
    case RECORD_STOP:
        core->state = CORE_FINISHED;
        break;
    case RECORD_FAILED:
        core_fail(core, "the main server says: %.*s", (int)message->text.size,
                  (const char *)message->text.data);
        break;
    default:
        break;
    }
    uplink->handle(uplink, message, now);
}

static void shake_hands(struct uplink *uplink, const struct packet *packet, nanos now)
{
    struct error error;
    if (!session_shake_hands(&uplink->session, &uplink->outbox, &uplink->secret, packet, now, &error))
        core_fail(uplink->outbox.core, "cannot use the main server at %s: %s", uplink->address,
                  error.message);
    else if (uplink->session.state == SESSION_OPEN)
        ping(uplink, now);
}

void uplink_receive(struct uplink *uplink, const struct packet *packet, nanos now)
{
    struct core *core = uplink->outbox.core;
    uplink->heard = now;
    if (uplink->session.state != SESSION_OPEN) {
        shake_hands(uplink, packet, now);
        return;
    }
    struct cursor cursor = cursor_over(packet->bytes);
    struct message message;
    while (core->state == CORE_RUNNING && message_next(&cursor, &message))
        take_message(uplink, &message, now);
    core_count(core, COUNT_BAD_PACKETS, now, cursor.failed);
}

void uplink_closed(struct uplink *uplink, const char *cause, nanos now)
{
    struct core *core = uplink->outbox.core;
    outlet_close(&uplink->outbox, &uplink->session.outlet);
    uplink->next_call = now + CALL_INTERVAL;
    if (uplink->session.state == SESSION_OPEN)
        core_fail(core, "lost the main server at %s: %s", uplink->address, cause);
    else if (uplink->session.state == SESSION_AWAITS_PROOF)
        core_fail(core, "the main server at %s refused this run secret", uplink->address);
    else if (now - uplink->first_call >= uplink->call_patience)
        core_fail(core, "cannot reach the main server at %s: %s", uplink->address, cause);
}

nanos uplink_advance(struct uplink *uplink, nanos now)
{
    struct session *session = &uplink->session;
    if (session->outlet.channel == NO_CHANNEL) {
        if (now < uplink->next_call)
            return uplink->next_call;
        uplink->first_call = nanos_min(uplink->first_call, now);
        uplink->heard = now;
        session_call(session, &uplink->outbox, uplink->address, uplink->outbox.core->measures.role,
                     uplink->wanted_server, uplink);
    }
    if (now - uplink->advanced > OWN_STALL)
        uplink->heard = now;
    uplink->advanced = now;
    if (now - uplink->heard >= CLIENT_SILENCE_LIMIT) {
        uplink_closed(uplink, "no answer for 10 s", now);
        return uplink->next_call;
    }
    if (session->state == SESSION_OPEN && now >= uplink->next_ping)
        ping(uplink, now);
    outbox_advance(&uplink->outbox, now);
    return session->state == SESSION_OPEN ? uplink->next_ping : now + PING_INTERVAL;
}
