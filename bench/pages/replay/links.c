/* The links that a frame draws: real pairs of neighbours, both of whom are in its cast. */
#include "bench/pages/replay/state.h"

enum {
    NEIGHBOUR_BUDGET = 100000, /* for one frame, since a crowd's links grow with its square */
    SHUFFLE_STEP = 7919, /* a prime above any cast's size, so that its multiples reach each member once */
};

_Static_assert((int)SHUFFLE_STEP > (int)SHOWN_LIMIT, "the step must be coprime to the cast's size");

/* Who is nearest depends on those who are not drawn, too. */
static void update_index(struct scene *scene)
{
    const bool needs_all = !scene->settings.neighbourhood.kind->mutual;
    for (uint32_t slot = 0; slot < scene->avatars.count; slot++) {
        struct scene_avatar *avatar = &scene->avatars.items[slot];
        const bool belongs =
            (needs_all || avatar->shown != NOT_LISTED) && scene_server_of(scene, slot, 0) != NO_SLOT;
        if (belongs && !(avatar->indexed && avatar->index_is_current))
            scene->index->put(scene->index, slot, avatar->id, avatar->position);
        else if (!belongs && avatar->indexed)
            scene->index->remove(scene->index, slot);
        avatar->indexed = avatar->index_is_current = belongs;
    }
}

/* False if the pair was there already. */
static bool remember_pair(struct idmap *pairs, uint16_t one, uint16_t other)
{
    const uint64_t pair = one < other ? (uint64_t)one << 16 | other : (uint64_t)other << 16 | one;
    const bool is_new = idmap_get(pairs, pair) == NO_SLOT;
    idmap_put(pairs, pair, 0);
    return is_new;
}

void links_find(struct scene *scene, struct cast *cast)
{
    update_index(scene);
    const bool mutual = scene->settings.neighbourhood.kind->mutual;
    bool searched[SHOWN_LIMIT] = {0};
    struct idmap pairs = {0};
    size_t turn = 0;
    for (size_t spent = 0; turn < cast->count && spent < NEIGHBOUR_BUDGET; turn++) {
        const uint16_t one = (uint16_t)(turn * SHUFFLE_STEP % cast->count);
        const struct scene_avatar *avatar = &scene->avatars.items[cast->slots[one]];
        if (!avatar->indexed)
            continue;
        const struct found found = scene->index->find(scene->index, cast->slots[one], avatar->position);
        ARRAY_RESERVE(cast->links, cast->links.count + found.count);
        for (size_t i = 0; i < found.count; i++) {
            const uint16_t other = scene->avatars.items[found.slots[i]].shown;
            cast->links.items[cast->links.count] = (struct link){{one, other}};
            cast->links.count +=
                other != NOT_LISTED && (mutual ? !searched[other] : remember_pair(&pairs, one, other));
        }
        searched[one] = true;
        spent += found.count;
    }
    cast->has_all_links = turn == cast->present;
    scene->thinned_links |= turn < cast->count;
    idmap_clear(&pairs);
}

void links_thin(struct scene *scene, struct cast *cast)
{
    if (cast->links.count <= SCENE_LINK_SAMPLE)
        return;
    const uint64_t threshold = UINT64_MAX / cast->links.count * SCENE_LINK_SAMPLE;
    size_t kept = 0;
    for (size_t i = 0; i < cast->links.count; i++) {
        const struct link link = cast->links.items[i];
        const uint64_t one = cast->slots[link.ends[0]] + 1ull, other = cast->slots[link.ends[1]] + 1ull;
        cast->links.items[kept] = link;
        kept += rng_mix(one * other + ((one + other) << 40)) < threshold;
    }
    cast->links.count = kept;
    scene->thinned_links = true;
}
