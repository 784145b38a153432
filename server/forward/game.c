#include "server/forward/game.h"

#include "common/scenario/classes.h"

/* An avatar that is not here is forgotten after this many of its move periods, so it outlasts one lost move.
 */
#define LIFETIME_IN_PERIODS 2.4
#define SWEEP_INTERVAL SECOND

struct known {
    struct dve_actor actor;
    char *state;
    nanos expires; /* a run time; NEVER while it is here, and for a free slot */
};

struct forward_game {
    struct actors actors;
    struct server_base *base;
    struct slots slots;
    ARRAY(struct known) known;
    nanos next_sweep;
};

static bool describe(struct actors *actors, uint32_t slot, struct dve_actor *actor)
{
    const struct forward_game *game = CONTAINER_OF(actors, struct forward_game, actors);
    *actor = game->known.items[slot].actor;
    return game->base->host.run_time < game->known.items[slot].expires;
}

static void set_state(struct actors *actors, uint32_t slot, struct bytes state)
{
    struct known *known = &CONTAINER_OF(actors, struct forward_game, actors)->known.items[slot];
    free(known->state);
    known->actor.state = known->state = state.size ? memory_text(state.data, state.size) : NULL;
    known->actor.state_size = state.size;
}

static nanos expiry(const struct forward_game *game, uint32_t avatar)
{
    const struct host *host = &game->base->host;
    return host->run_time +
           (nanos)(LIFETIME_IN_PERIODS * (double)avatar_traits(host->scenario, avatar).move_period);
}

static uint32_t place(struct forward_game *game, const struct move *move)
{
    uint32_t slot = slots_find(&game->slots, move->avatar);
    if (slot == NO_SLOT) {
        slot = slots_take(&game->slots, move->avatar);
        ARRAY_COVER(game->known, slot);
        game->known.items[slot] = (struct known){{move->avatar, .time = move->time}};
    }
    struct known *known = &game->known.items[slot];
    if (known->expires != NEVER)
        known->expires = expiry(game, move->avatar);
    if (move->time >= known->actor.time) {
        known->actor.time = move->time;
        known->actor.position = move->position;
        known->actor.velocity = move->velocity;
        grid_put(game->actors.grid, slot, move->position);
    }
    return slot;
}

/* In a handoff a move may come to either server. No state follows the avatar, so whichever gets the move runs
 * the logic for it. */
void forward_game_take_own_move(struct forward_game *game, const struct move *move)
{
    const uint32_t slot = place(game, move);
    struct dve_actor *actor = &game->known.items[slot].actor;
    const bool was_own = actor->is_own;
    actor->is_own = true;
    logic_take_move(game->base->logic, &game->actors, slot, move->payload);
    actor->is_own = was_own;
    if (game->known.items[slot].expires != NEVER)
        set_state(&game->actors, slot, (struct bytes){0});
}

void forward_game_take_peer_move(struct forward_game *game, const struct move *move)
{
    place(game, move);
}

void forward_game_stay_changed(struct forward_game *game, uint32_t stay)
{
    const struct stays *stays = &game->base->stays;
    const struct dve_avatar *avatar = stay_avatar(stays, stay);
    if (stays_find(stays, avatar->avatar) != stay)
        return;
    const uint32_t slot = avatar->present ? place(game, &(struct move){avatar->avatar, .time = avatar->time,
                                                                       avatar->position, avatar->velocity})
                                          : slots_find(&game->slots, avatar->avatar);
    if (slot == NO_SLOT)
        return;
    struct known *known = &game->known.items[slot];
    known->actor.is_own = avatar->owned;
    if (avatar->present) {
        known->expires = NEVER;
    } else if (known->expires == NEVER) {
        known->expires =
            stays->all.items[stay].has_left ? game->base->host.run_time : expiry(game, avatar->avatar);
        set_state(&game->actors, slot, (struct bytes){0});
    }
}

nanos forward_game_advance(struct forward_game *game)
{
    const nanos now = game->base->host.run_time;
    if (now >= game->next_sweep) {
        game->next_sweep = now + SWEEP_INTERVAL;
        for (uint32_t slot = 0; slot < game->known.count; slot++) {
            struct known *known = &game->known.items[slot];
            if (known->expires > now)
                continue;
            known->expires = NEVER;
            slots_release(&game->slots, known->actor.avatar);
            grid_remove(game->actors.grid, slot);
        }
    }
    return logic_advance(game->base->logic, &game->actors);
}

struct forward_game *forward_game_new(struct server_base *base)
{
    if (!base->logic)
        return NULL;
    struct forward_game *game = NEW(struct forward_game);
    *game =
        (struct forward_game){{&game->slots, grid_new(base->host.scenario->aoi), describe, set_state}, base};
    return game;
}

void forward_game_free(struct forward_game *game)
{
    if (!game)
        return;
    for (size_t slot = 0; slot < game->known.count; slot++)
        free(game->known.items[slot].state);
    free(game->known.items);
    slots_clear(&game->slots);
    grid_free(game->actors.grid);
    free(game);
}
