/* Game logic: a move scores a point for each avatar within `reach` of the mover, and each second every score
 * falls by one. The score is the avatar's game state.
 *
 *     cc -shared -fPIC -O2 tag.c -o tag.so
 *     dve run --replication snapshot --logic ./tag.so --param reach=0.5 */
#include <dve/logic.h>
#include <stdlib.h>

static const struct dve_param PARAMS[] = {{"reach", "0.2", "as a share of the radius"}, {0}};

static void *create(const struct dve_setup *setup, int64_t *period)
{
    *period = 1000000000;
    double *reach = malloc(sizeof *reach);
    *reach = setup->number(setup, "reach", 0, 1) * setup->radius;
    return reach;
}

static uint32_t score_of(const struct dve_actor *actor)
{
    return actor->state_size ? *(const uint32_t *)actor->state : 0;
}

static void move(void *reach, struct dve_game *game, const struct dve_actor *mover, const void *input,
                 size_t input_size)
{
    (void)input, (void)input_size;
    const struct dve_actor *near;
    const size_t count = game->neighbours(game, mover, *(const double *)reach, &near);
    const uint32_t score = score_of(mover) + (uint32_t)count;
    game->set_state(game, mover, &score, sizeof score);
    game->charge(game, 300 + 20 * (int64_t)count); /* a guess, in nanoseconds: time your own logic */
}

static void tick(void *reach, struct dve_game *game, const struct dve_actor *own, size_t count)
{
    (void)reach;
    for (size_t i = 0; i < count; i++)
        if (score_of(&own[i]))
            game->set_state(game, &own[i], &(uint32_t){score_of(&own[i]) - 1}, sizeof(uint32_t));
    game->charge(game, 50 * (int64_t)count);
}

const struct dve_logic dve_logic_plugin = {
    .version = DVE_LOGIC_VERSION,
    .name = "tag",
    .params = PARAMS,
    .sets_state = true,
    .charges = true,
    .create = create,
    .move = move,
    .tick = tick,
};
