#include "server/base/logic.h"

#include "common/scenario/options.h"

#define USUAL_PERIOD (50 * MILLISECOND)

static_assert(DVE_STATE_LIMIT == MOVE_PAYLOAD_LIMIT, "a state travels as a move's payload");

/* A new state waits until the logic returns, since the logic may still be reading the old one. */
struct change {
    uint32_t slot;
    size_t offset, size; /* in `new_states` */
};

struct logic {
    struct dve_game game;
    struct host *host;
    const struct dve_logic *hooks;
    struct plugin plugin;
    void *self;
    nanos period, next_tick;

    struct actors *actors; /* during a call */
    ARRAY(struct dve_actor) own, found;
    ARRAY(struct change) changes;
    ARRAY(uint8_t) new_states;
    nanos charged;
};

static struct logic *logic_of(struct dve_game *game)
{
    return CONTAINER_OF(game, struct logic, game);
}

static size_t neighbours(struct dve_game *game, const struct dve_actor *actor, double radius,
                         const struct dve_actor **found)
{
    struct logic *logic = logic_of(game);
    struct actors *actors = logic->actors;
    if (!(radius >= 0 && radius <= COORDINATE_LIMIT) || !point_is_valid(actor->position))
        plugin_fail(&logic->plugin, "it searched a radius of %g around %g,%g", radius, actor->position.x,
                    actor->position.y);
    const struct found near =
        grid_search(actors->grid, actor->position, radius, slots_find(actors->slots, actor->avatar));
    ARRAY_RESERVE(logic->found, near.count);
    size_t count = 0;
    for (size_t i = 0; i < near.count; i++)
        count += actors->describe(actors, near.slots[i], &logic->found.items[count]);
    *found = logic->found.items;
    return count;
}

static void set_state(struct dve_game *game, const struct dve_actor *actor, const void *state, size_t size)
{
    struct logic *logic = logic_of(game);
    const uint32_t slot = slots_find(logic->actors->slots, actor->avatar);
    struct dve_actor known;
    if (!logic->hooks->sets_state)
        plugin_fail(&logic->plugin, "it set a game state without declaring sets_state");
    if (!size || size > DVE_STATE_LIMIT)
        plugin_fail(&logic->plugin, "it set a game state of %zu bytes; give 1 to %d", size, DVE_STATE_LIMIT);
    if (slot == NO_SLOT || !logic->actors->describe(logic->actors, slot, &known) || !known.is_own)
        plugin_fail(&logic->plugin,
                    "it set the game state of c%u, which is not its own; look at is_own first",
                    actor->avatar);
    const size_t offset = logic->new_states.count;
    ARRAY_COVER(logic->new_states, offset + size - 1);
    memcpy(logic->new_states.items + offset, state, size);
    ARRAY_PUSH(logic->changes) = (struct change){slot, offset, size};
}

static void charge(struct dve_game *game, nanos time)
{
    struct logic *logic = logic_of(game);
    if (time < 0 || time > SECOND - logic->charged)
        plugin_fail(&logic->plugin, "one call may charge from 0 to 1 s, in nanoseconds");
    logic->charged += time;
}

static void begin_call(struct logic *logic, struct actors *actors)
{
    logic->actors = actors;
    logic->game.now = logic->host->run_time;
    logic->game.server = logic->host->core.measures.id;
}

static void end_call(struct logic *logic)
{
    struct host *host = logic->host;
    if (logic->charged && host->driver->charge)
        host_spend(host, host->driver->charge(host->driver, logic->charged));
    for (size_t i = 0; i < logic->changes.count; i++) {
        const struct change *change = &logic->changes.items[i];
        const struct bytes state = {logic->new_states.items + change->offset, change->size};
        struct dve_actor actor;
        logic->actors->describe(logic->actors, change->slot, &actor);
        if (state.size != actor.state_size || memcmp(state.data, actor.state, state.size) != 0)
            logic->actors->set_state(logic->actors, change->slot, state);
    }
    logic->changes.count = logic->new_states.count = 0;
    logic->charged = 0;
}

void logic_take_move(struct logic *logic, struct actors *actors, uint32_t slot, struct bytes input)
{
    struct dve_actor mover;
    if (!logic->hooks->move || !actors->describe(actors, slot, &mover))
        return;
    begin_call(logic, actors);
    logic->hooks->move(logic->self, &logic->game, &mover, input.data, input.size);
    end_call(logic);
}

nanos logic_advance(struct logic *logic, struct actors *actors)
{
    const struct host *host = logic->host;
    if (!logic->hooks->tick || !host->core.measures.started || !host_holds_lease(host, host->now) ||
        host->run_time >= host->uplink.run_end)
        return NEVER;
    if (host->run_time >= logic->next_tick) {
        logic->next_tick = (host->run_time / logic->period + 1) * logic->period;
        ARRAY_RESERVE(logic->own, host->sync_host.avatars.count);
        size_t count = 0;
        for (size_t stay = 0; stay < host->sync_host.avatars.count; stay++) {
            const struct dve_avatar *avatar = &host->sync_host.avatars.items[stay];
            const uint32_t slot = avatar->owned ? slots_find(actors->slots, avatar->avatar) : NO_SLOT;
            struct dve_actor *actor = &logic->own.items[count];
            count += slot != NO_SLOT && actors->describe(actors, slot, actor) && actor->is_own;
        }
        begin_call(logic, actors);
        logic->hooks->tick(logic->self, &logic->game, logic->own.items, count);
        end_call(logic);
    }
    return host->core.measures.zero + logic->next_tick;
}

struct logic *logic_new(const struct scenario *scenario, struct host *host, struct error *error)
{
    const struct dve_logic *hooks = plugin_load(PLUGIN_LOGIC, DVE_LOGIC_VERSION, scenario->logic, error);
    if (!hooks)
        return NULL;
    struct logic *logic = NEW(struct logic);
    *logic = (struct logic){{0, 0, neighbours, set_state, charge}, host, hooks, .period = USUAL_PERIOD};
    plugin_init(&logic->plugin, PLUGIN_LOGIC, hooks, scenario->params, scenario->seed, scenario->aoi);
    if (!hooks->move && !hooks->tick)
        plugin_fail(&logic->plugin, "it needs a move or a tick function");
    else if (hooks->create)
        logic->self = hooks->create(&logic->plugin.setup, &logic->period);
    if (logic->period < MILLISECOND || logic->period > LONGEST_RUN)
        plugin_fail(&logic->plugin, "its period must be from 1 ms to a year, in nanoseconds");
    if (plugin_start(&logic->plugin, error))
        return logic;
    logic_free(logic);
    return NULL;
}

const struct dve_logic *logic_hooks(const struct logic *logic)
{
    return logic->hooks;
}

void logic_free(struct logic *logic)
{
    if (!logic)
        return;
    plugin_destroy(logic->hooks->destroy, logic->self);
    free(logic->own.items);
    free(logic->found.items);
    free(logic->changes.items);
    free(logic->new_states.items);
    free(logic);
}
