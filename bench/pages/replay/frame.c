/* A scene as the page takes it. */
#include <inttypes.h>

#include "bench/pages/replay/packed.h"
#include "bench/pages/replay/state.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/palette.h"
#include "bench/support/output/readable.h"

enum {
    FEW_SERVERS = 64, /* up to so many, those with no drawn avatar get a ring too */
};

/* One allocation at one moment. */
struct census {
    struct ring *rings;
    size_t ring_count, servers, served;
    uint16_t owners[SHOWN_LIMIT]; /* indexes `rings` */
};

static void choose_cast(struct scene *scene, struct cast *cast)
{
    for (uint32_t slot = 0; slot < scene->avatars.count; slot++) {
        struct scene_avatar *avatar = &scene->avatars.items[slot];
        avatar->shown = NOT_LISTED;
        cast->present += avatar->life.present;
        if (!avatar->life.present || cast->count == SHOWN_LIMIT || !scene_samples(scene, avatar->id))
            continue;
        avatar->shown = (uint16_t)cast->count;
        cast->slots[cast->count++] = slot;
    }
}

/* Leaves a ring for each server slot. */
static void count_avatars(const struct scene *scene, size_t view, struct census *census)
{
    for (uint32_t slot = 0; slot < scene->avatars.count; slot++) {
        const uint32_t server = scene_server_of(scene, slot, view);
        if (server == NO_SLOT)
            continue;
        const struct scene_avatar *avatar = &scene->avatars.items[slot];
        struct ring *ring = &census->rings[server];
        ring->avatars++;
        census->served++;
        if (avatar->shown == NOT_LISTED)
            continue;
        ring->shown++;
        ring->centre.x += (avatar->position.x - ring->centre.x) / ring->shown;
        ring->centre.y += (avatar->position.y - ring->centre.y) / ring->shown;
    }
    for (size_t server = 0; server < scene->servers.count; server++)
        census->servers += scene->servers.items[server].life.present;
}

static void take_census(const struct scene *scene, size_t view, const struct cast *cast,
                        struct census *census)
{
    census->rings = memory_new(scene->servers.count + 1, sizeof *census->rings);
    count_avatars(scene, view, census);
    g_autofree uint16_t *listed = g_new0(uint16_t, scene->servers.count + 1);
    for (uint32_t server = 0; server < scene->servers.count; server++) {
        struct ring ring = census->rings[server];
        if (!ring.shown && (census->servers > FEW_SERVERS || !scene->servers.items[server].life.present))
            continue;
        ring.server = server;
        listed[server] = (uint16_t)census->ring_count;
        census->rings[census->ring_count++] = ring;
    }
    for (size_t i = 0; i < cast->count; i++) {
        const uint32_t server = scene_server_of(scene, cast->slots[i], view);
        census->owners[i] = server == NO_SLOT ? NOT_LISTED : listed[server];
    }
}

static json_t *ring_json(const struct scene *scene, const struct ring *ring)
{
    const struct scene_server *server = &scene->servers.items[ring->server];
    return json_pack("{so ss ss sb so s[fff]}", "name", json_sprintf("s%" PRIu64, server->id), "colour",
                     palette_colour(server->id).text, "avatars", readable(ring->avatars).text, "overfull",
                     ring->avatars > server->capacity, "centre",
                     ring->shown ? json_pack("[ff]", ring->centre.x, ring->centre.y) : json_null(), "ring",
                     round(ring->middle.x * 1e4) / 1e4, round(ring->middle.y * 1e4) / 1e4,
                     round(ring->radius * 1e4) / 1e4);
}

static json_t *caption_json(const struct cast *cast, const struct census *census)
{
    size_t crossing = 0;
    for (size_t i = 0; i < cast->links.count; i++)
        crossing +=
            census->owners[cast->links.items[i].ends[0]] != census->owners[cast->links.items[i].ends[1]];
    const double links = (double)cast->links.count, percent = 100 * (double)crossing / fmax(links, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s on %s", readable_count((double)census->served, "avatar").text,
                    readable_count((double)census->servers, "server").text);
    if (census->served < cast->present)
        g_string_append_printf(text, ", %s on none", readable((double)(cast->present - census->served)).text);
    if (links > 0 && cast->has_all_links)
        g_string_append_printf(text, "; %s of %s links cross servers (%.1f%%)",
                               readable((double)crossing).text, readable(links).text, percent);
    else if (links > 0)
        g_string_append_printf(text, "; %.0f%% of %s sampled links cross servers", percent,
                               readable(links).text);
    return json_string(text->str);
}

static json_t *view_json(struct scene *scene, size_t view, const struct cast *cast)
{
    struct census census = {0};
    take_census(scene, view, cast, &census);
    g_autofree struct point *places = g_new0(struct point, cast->count);
    rings_lay_out(scene, view, census.rings, census.ring_count, cast, census.owners, places);
    json_t *servers = json_array();
    for (size_t i = 0; i < census.ring_count; i++)
        json_array_append_new(servers, ring_json(scene, &census.rings[i]));
    json_t *json = json_pack(
        "{so so so so}", "servers", servers, "owners", pack_numbers(census.owners, cast->count), "places",
        pack_points(places, cast->count, UNIT_SQUARE), "caption", caption_json(cast, &census));
    free(census.rings);
    return json;
}

static void add_positions(json_t *frame, struct scene *scene, const struct cast *cast)
{
    struct bounds box = EMPTY_BOUNDS;
    g_autofree struct point *points = g_new(struct point, cast->count);
    for (size_t i = 0; i < cast->count; i++) {
        points[i] = scene->avatars.items[cast->slots[i]].position;
        bounds_include(&box, points[i]);
        bounds_include(&scene->bounds, points[i]);
    }
    json_object_set_new(frame, "box", pack_box(box));
    json_object_set_new(frame, "points", pack_points(points, cast->count, box));
}

json_t *scene_frame(struct scene *scene, nanos time)
{
    struct cast cast = {0};
    choose_cast(scene, &cast);
    links_find(scene, &cast);
    json_t *views = json_array();
    for (size_t view = 0; view < scene->settings.view_count; view++)
        json_array_append_new(views, view_json(scene, view, &cast));
    links_thin(scene, &cast);
    json_t *frame = json_pack("{sf sI so so}", "time", nanos_to_seconds(time), "avatars",
                              (json_int_t)cast.present, "views", views, "links",
                              pack_numbers((const uint16_t *)cast.links.items, 2 * cast.links.count));
    add_positions(frame, scene, &cast);
    free(cast.links.items);
    scene_forget(scene, time);
    scene->changed = false;
    return frame;
}

/* The last frame that is nearly as full as any, since a trace may end with a few stragglers. */
static size_t opening_frame(const json_t *frames)
{
    double most = 0;
    size_t opening = 0;
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const double avatars = field_number(json_array_get(frames, i), "avatars");
        most = fmax(most, avatars);
        opening = avatars >= 0.9 * most ? i : opening;
    }
    return opening;
}

static json_t *sampling_json(const struct scene *scene)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (scene->share < 1)
        g_string_printf(text,
                        "Drawn: a sample of %s%% of the avatars, the same throughout, and links among them. "
                        "The servers' counts are of all. ",
                        readable(100 * scene->share).text);
    if (scene->thinned_links)
        g_string_append_printf(text,
                               "Where there are more than %s links, a sample of about so many is drawn.",
                               readable(SCENE_LINK_SAMPLE).text);
    return json_string(g_strchomp(text->str));
}

json_t *scene_replay(const struct scene *scene, json_t *frames)
{
    json_t *views = json_array();
    for (size_t view = 0; view < scene->settings.view_count; view++)
        json_array_append_new(views, json_string(scene->settings.views[view]));
    return json_pack("{so so so sI so}", "views", views, "bounds", pack_box(scene->bounds), "sampling",
                     sampling_json(scene), "opening", (json_int_t)opening_frame(frames), "frames", frames);
}
