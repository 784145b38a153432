#include "common/scenario/classes.h"

#include <assert.h>
#include <glib.h>

#include "common/base/memory.h"
#include "common/base/rng.h"

#define FIELD(member) \
    offsetof(struct scenario, member), offsetof(struct traits, member), sizeof((struct traits){0}.member)

// clang-format off
const struct class_key CLASS_KEYS[] = {
    {"move-period", FIELD(move_period)},
    {"move-bytes", FIELD(move_bytes)},
    {"state-bytes", FIELD(state_bytes)},
    {"budget", FIELD(budget)},
    {"movement", FIELD(movement)},
    {"speed", FIELD(speed)},
    {"delay", FIELD(delay)},
    {"jitter", FIELD(jitter)},
    {"loss", FIELD(loss)},
    {"loss-burst", FIELD(loss_burst)},
    {"bandwidth", FIELD(bandwidth)},
    {"site", FIELD(site)},
};
// clang-format on

const size_t CLASS_KEY_COUNT = COUNT_OF(CLASS_KEYS);
_Static_assert(COUNT_OF(CLASS_KEYS) <= 32, "each key has a bit of `given`");

enum {
    PARTS = 1000000000, /* shares are dealt in whole parts, so that every host deals alike */
    BLOCK = 60,         /* seats that are rotated together */
};

uint32_t class_key_bit(const char *name)
{
    size_t key = 0;
    while (key < COUNT_OF(CLASS_KEYS) && strcmp(CLASS_KEYS[key].name, name) != 0)
        key++;
    assert(key < COUNT_OF(CLASS_KEYS));
    return 1U << key;
}

/* Where a class's value of the key with that bit is. */
static const struct scenario *source_of(const struct scenario *scenario, uint32_t index, uint32_t bit)
{
    const bool is_own = index < scenario->class_count && scenario->classes[index].given & bit;
    return is_own ? scenario->classes[index].values : scenario;
}

struct traits class_traits(const struct scenario *scenario, uint32_t index)
{
    assert(index <= scenario->class_count);
    struct traits traits = {index, index == scenario->class_count || scenario->classes[index].sees};
    for (size_t i = 0; i < COUNT_OF(CLASS_KEYS); i++) {
        const struct class_key *key = &CLASS_KEYS[i];
        memcpy((char *)&traits + key->in_traits,
               (const char *)source_of(scenario, index, 1U << i) + key->in_scenario, key->size);
    }
    return traits;
}

const char *class_name(const struct scenario *scenario, uint32_t index)
{
    return index < scenario->class_count ? scenario->classes[index].name : DEFAULT_CLASS_NAME;
}

double class_share(const struct scenario *scenario, uint32_t index)
{
    if (index < scenario->class_count)
        return scenario->classes[index].share;
    int64_t left = PARTS;
    for (uint32_t i = 0; i < scenario->class_count; i++)
        left -= llround(scenario->classes[i].share * PARTS);
    return (double)left / PARTS;
}

/* Dealing in strict turn would tie classes to whatever else goes by id, such as the bots processes. So each
 * block of seats is rotated by a random step, within the first `avatars` seats or beyond them. */
static uint64_t rotate_seat(const struct scenario *scenario, uint64_t seat)
{
    const bool is_first = seat < scenario->avatars;
    const uint64_t start = seat - (is_first ? seat : seat - scenario->avatars) % BLOCK;
    const uint64_t size = is_first ? MIN(BLOCK, scenario->avatars - start) : BLOCK;
    struct rng rng = rng_stream(scenario->seed, "class", start);
    return start + (seat - start + rng_below(&rng, size)) % size;
}

/* Each class in turn takes its share of the seats that are left, evenly spaced. So any run of seats has
 * nearly the right shares, as the first avatars of a ramp do. */
struct seat avatar_seat(const struct scenario *scenario, uint32_t avatar)
{
    if (!scenario_has_bot(scenario, avatar) || !scenario->avatars)
        return (struct seat){scenario->class_count, avatar};
    uint64_t rank = scenario->trace ? avatar : avatar % scenario->avatars, left = PARTS;
    if (scenario->class_count)
        rank = rotate_seat(scenario, rank);
    for (uint32_t i = 0; i < scenario->class_count; i++) {
        const uint64_t parts = (uint64_t)llround(scenario->classes[i].share * PARTS);
        const uint64_t taken = (rank * parts + left / 2) / left;
        if (((rank + 1) * parts + left / 2) / left > taken)
            return (struct seat){i, (uint32_t)taken};
        rank -= taken;
        left -= parts;
    }
    return (struct seat){scenario->class_count, (uint32_t)rank};
}

/* How far below the top of its range an avatar's value is. */
static uint64_t draw_below_top(const struct scenario *scenario, const char *key, uint32_t avatar,
                               uint64_t spread)
{
    if (!spread)
        return 0;
    struct rng rng = rng_stream(scenario->seed, key, avatar);
    return rng_below(&rng, spread + 1);
}

struct traits avatar_traits(const struct scenario *scenario, uint32_t avatar)
{
    const uint32_t index = avatar_seat(scenario, avatar).class_index;
    struct traits traits = class_traits(scenario, index);
    const nanos delays = source_of(scenario, index, class_key_bit("delay"))->delay_spread;
    const uint32_t sizes = source_of(scenario, index, class_key_bit("move-bytes"))->move_bytes_spread;
    traits.delay -= (nanos)draw_below_top(scenario, "delay", avatar, (uint64_t)delays);
    traits.move_bytes -= (uint32_t)draw_below_top(scenario, "move-bytes", avatar, sizes);
    return traits;
}

struct extremes scenario_extremes(const struct scenario *scenario)
{
    struct extremes extremes = {.shortest_period = NEVER};
    double moves_per_second = 0;
    for (uint32_t i = 0; i <= scenario->class_count; i++) {
        const double share = class_share(scenario, i);
        const struct traits traits = class_traits(scenario, i);
        if (share <= 0)
            continue;
        const double period = nanos_to_seconds(traits.move_period);
        extremes.shortest_period = nanos_min(extremes.shortest_period, traits.move_period);
        extremes.longest_period = nanos_max(extremes.longest_period, traits.move_period);
        moves_per_second += share / period;
        extremes.top_speed = fmax(extremes.top_speed, traits.speed);
        extremes.longest_step = fmax(extremes.longest_step, traits.speed * period);
        extremes.has_npcs |= !traits.sees;
    }
    extremes.mean_period = llround(1e9 / moves_per_second);
    return extremes;
}

bool scenario_has_movement(const struct scenario *scenario, const char *name)
{
    for (uint32_t i = 0; i <= scenario->class_count; i++)
        if (!strcmp(class_traits(scenario, i).movement, name))
            return true;
    return false;
}
