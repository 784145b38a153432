/* What each bot's link carries, and for how long the bot is there. */
#pragma once

#include "client/core/state.h"

/* All zero measures nothing, as where avatars share sockets. */
struct meters {
    struct link_traffic *traffic; /* by bot, as is the next; the client counts into it */
    struct presence {
        nanos since; /* NEVER while it is away */
        nanos in_window;
        /* What its link carried in that time. Packets that were on their way at a leave come on top. */
        uint64_t amounts[TRAFFIC_FIGURES];
    } * presence;
};

void meters_init(struct meters *meters, size_t bots);
void meters_clear(struct meters *meters);

void meters_join(struct meters *meters, uint32_t bot, nanos time);
void meters_leave(struct meters *meters, uint32_t bot, nanos time, struct window window);
/* At the end of the run, adds one bot to the figures of a group that it belongs to. */
void meters_read(struct meters *meters, uint32_t bot, struct window window, struct player_traffic *into);
