#include "server/snapshot/game.h"

struct held_input {
    char *data;
    size_t size;
};

typedef ARRAY(struct held_input) held_inputs;

struct snapshot_game {
    struct actors actors;
    struct server_base *base;
    struct sharing *sharing;
    ARRAY(held_inputs) held; /* by entity */
};

/* The old server sends the state before its mark, and a handoff ends with the last mark. */
static bool awaits_state(const struct snapshot_game *game, uint32_t avatar)
{
    const struct stays *stays = &game->base->stays;
    const uint32_t stay = stays_find(stays, avatar);
    return stay != NO_SLOT && stay_avatar(stays, stay)->present &&
           stays->all.items[stay].previous != NO_SERVER;
}

static bool describe(struct actors *actors, uint32_t slot, struct dve_actor *actor)
{
    const struct snapshot_game *game = CONTAINER_OF(actors, struct snapshot_game, actors);
    const struct entity *entity = &game->sharing->entities->table.items[slot];
    const struct move *move = sharing_latest_move(game->sharing, slot);
    *actor = (struct dve_actor){
        entity->avatar,    sharing_owns(game->sharing, slot) && !awaits_state(game, entity->avatar),
        move->time,        move->position,
        move->velocity,    entity->state,
        entity->state_size};
    return entity_is_shown(game->sharing->entities, slot);
}

static void set_state(struct actors *actors, uint32_t slot, struct bytes state)
{
    sharing_set_state(CONTAINER_OF(actors, struct snapshot_game, actors)->sharing, slot, state);
}

void snapshot_game_take_move(struct snapshot_game *game, uint32_t avatar, struct bytes input)
{
    const uint32_t slot = slots_find(game->actors.slots, avatar);
    if (slot == NO_SLOT || !logic_hooks(game->base->logic)->move)
        return;
    if (!sharing_owns(game->sharing, slot)) {
        sharing_pass_input(game->sharing, slot, input);
    } else if (awaits_state(game, avatar)) {
        ARRAY_COVER(game->held, slot);
        ARRAY_PUSH(game->held.items[slot]) =
            (struct held_input){input.size ? memory_text(input.data, input.size) : NULL, input.size};
    } else {
        logic_take_move(game->base->logic, &game->actors, slot, input);
    }
}

void snapshot_game_stay_changed(struct snapshot_game *game, uint32_t avatar)
{
    const uint32_t slot = slots_find(game->actors.slots, avatar);
    if (slot >= game->held.count || awaits_state(game, avatar))
        return;
    const held_inputs inputs = game->held.items[slot];
    game->held.items[slot] = (held_inputs){0};
    for (size_t i = 0; i < inputs.count; i++) {
        const struct held_input *input = &inputs.items[i];
        snapshot_game_take_move(game, avatar, (struct bytes){(const uint8_t *)input->data, input->size});
        free(input->data);
    }
    free(inputs.items);
}

nanos snapshot_game_advance(struct snapshot_game *game)
{
    return logic_advance(game->base->logic, &game->actors);
}

struct snapshot_game *snapshot_game_new(struct server_base *base, struct sharing *sharing)
{
    if (!base->logic)
        return NULL;
    struct snapshot_game *game = NEW(struct snapshot_game);
    *game = (struct snapshot_game){
        {&sharing->entities->slots, sharing->entities->grid, describe, set_state}, base, sharing};
    sharing->game = game;
    sharing->take_input = snapshot_game_take_move;
    sharing->logic_sets_state = logic_hooks(base->logic)->sets_state;
    return game;
}

void snapshot_game_free(struct snapshot_game *game)
{
    if (!game)
        return;
    for (size_t slot = 0; slot < game->held.count; slot++) {
        for (size_t i = 0; i < game->held.items[slot].count; i++)
            free(game->held.items[slot].items[i].data);
        free(game->held.items[slot].items);
    }
    free(game->held.items);
    free(game);
}
