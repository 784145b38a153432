#include "bench/pages/replay/state.h"

#define DISORDER (5 * SECOND) /* how late an event may be told */

struct scene *scene_new(const struct scene_settings *settings)
{
    struct scene *scene = NEW(struct scene);
    scene->settings = *settings;
    scene->index = settings->neighbourhood.kind->open(&settings->neighbourhood);
    scene->bounds = settings->bounds;
    scene->share = settings->avatars > SCENE_AVATAR_SAMPLE ? SCENE_AVATAR_SAMPLE / settings->avatars : 1;
    return scene;
}

void scene_free(struct scene *scene)
{
    if (!scene)
        return;
    scene->index->close(scene->index);
    slots_clear(&scene->avatar_slots);
    slots_clear(&scene->server_slots);
    free(scene->avatars.items);
    free(scene->servers.items);
    for (size_t view = 0; view < SCENE_VIEW_LIMIT; view++)
        free(scene->views[view].placements.items);
    free(scene);
}

static void life_change(struct life *life, nanos time, bool present)
{
    if (time >= life->since)
        *life = (struct life){time, present};
}

static uint32_t avatar_slot(struct scene *scene, uint64_t id)
{
    uint32_t slot = slots_find(&scene->avatar_slots, id);
    if (slot != NO_SLOT)
        return slot;
    slot = slots_take(&scene->avatar_slots, id);
    ARRAY_COVER(scene->avatars, slot);
    scene->avatars.items[slot] = (struct scene_avatar){
        .id = id, .life.since = INT64_MIN, .moved = INT64_MIN, .heard = INT64_MIN, .in_use = true};
    for (size_t view = 0; view < scene->settings.view_count; view++) {
        ARRAY_COVER(scene->views[view].placements, slot);
        scene->views[view].placements.items[slot] = (struct placement){.time = INT64_MIN};
    }
    return slot;
}

static uint32_t server_slot(struct scene *scene, uint64_t id)
{
    const uint32_t slot = slots_find(&scene->server_slots, id);
    if (slot != NO_SLOT)
        return slot;
    ARRAY_PUSH(scene->servers) = (struct scene_server){.id = id, .life.since = INT64_MIN};
    return slots_take(&scene->server_slots, id);
}

static void tell_of_avatar(struct scene *scene, const struct event *event, size_t view)
{
    const uint32_t slot = avatar_slot(scene, event->client);
    struct scene_avatar *avatar = &scene->avatars.items[slot];
    avatar->heard = nanos_max(avatar->heard, event->time);
    if (event->type == EVENT_ASSIGN) {
        struct placement *placement = &scene->views[view].placements.items[slot];
        if (event->time >= placement->time)
            *placement = (struct placement){event->time, server_slot(scene, event->server) + 1};
        return;
    }
    if (event->type != EVENT_CLIENT_UPDATE)
        life_change(&avatar->life, event->time, event->type == EVENT_CLIENT_CREATE);
    if (event->type != EVENT_CLIENT_DESTROY && event->time >= avatar->moved) {
        avatar->moved = event->time;
        avatar->position = event->position;
        avatar->index_is_current = false;
    }
}

void scene_tell(struct scene *scene, const struct event *event, size_t view)
{
    /* Where the others are matters only to who is nearest. */
    const bool is_unseen = event->type == EVENT_CLIENT_UPDATE && scene->settings.neighbourhood.kind->mutual &&
                           !scene_samples(scene, event->client);
    if (event->type == EVENT_COST_SET || event->type == EVENT_NETWORK || is_unseen)
        return;
    scene->changed = true;
    if (event->type != EVENT_SERVER_CREATE && event->type != EVENT_SERVER_DESTROY) {
        tell_of_avatar(scene, event, view);
        return;
    }
    const uint32_t slot = server_slot(scene, event->server);
    struct scene_server *server = &scene->servers.items[slot];
    life_change(&server->life, event->time, event->type == EVENT_SERVER_CREATE);
    if (event->type == EVENT_SERVER_CREATE)
        server->capacity = event->capacity;
}

bool scene_has_changed(const struct scene *scene)
{
    return scene->changed;
}

uint32_t scene_server_of(const struct scene *scene, uint32_t avatar, size_t view)
{
    const struct life *life = &scene->avatars.items[avatar].life;
    const struct placement *placement = &scene->views[view].placements.items[avatar];
    if (!life->present || !placement->server_plus_one || placement->time < life->since)
        return NO_SLOT;
    const struct life *server = &scene->servers.items[placement->server_plus_one - 1].life;
    return server->present && placement->time >= server->since ? placement->server_plus_one - 1 : NO_SLOT;
}

void scene_forget(struct scene *scene, nanos time)
{
    for (size_t slot = 0; slot < scene->avatars.count; slot++) {
        struct scene_avatar *avatar = &scene->avatars.items[slot];
        if (avatar->in_use && !avatar->life.present && !avatar->indexed && avatar->heard + DISORDER < time) {
            slots_release(&scene->avatar_slots, avatar->id);
            avatar->in_use = false;
        }
    }
}
