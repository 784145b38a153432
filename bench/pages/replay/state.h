/* What the files of this folder share. */
#pragma once

#include "bench/pages/replay/scene.h"
#include "common/base/rng.h"
#include "common/base/slots.h"

enum {
    SHOWN_LIMIT = SCENE_AVATAR_SAMPLE * 5 / 4,
    NOT_LISTED = UINT16_MAX,
};

/* The latest creation or destruction decides, in whatever order they are told. */
struct life {
    nanos since;
    bool present;
};

struct scene_avatar {
    uint64_t id;
    struct point position;
    struct life life;
    nanos moved, heard;
    uint16_t shown; /* its place in the frame being made, or NOT_LISTED */
    bool in_use, indexed, index_is_current;
};

struct placement {
    nanos time;
    uint32_t server_plus_one;
};

struct scene_server {
    uint64_t id;
    struct life life;
    uint32_t capacity;
    struct point middles[SCENE_VIEW_LIMIT]; /* of its ring */
};

struct scene_view {
    ARRAY(struct placement) placements; /* by avatar slot */
    uint64_t laid_out;                  /* a hash of the servers that `middles` were chosen for */
};

struct scene {
    struct scene_settings settings;
    struct slots avatar_slots, server_slots;
    ARRAY(struct scene_avatar) avatars;
    ARRAY(struct scene_server) servers;
    struct scene_view views[SCENE_VIEW_LIMIT];
    struct neighbour_index *index;
    struct bounds bounds; /* of all frames so far */
    double share;         /* of the avatars that are drawn */
    bool changed, thinned_links;
};

/* Whether the avatar is among those that are drawn. */
static inline bool scene_samples(const struct scene *scene, uint64_t avatar)
{
    return rng_uniform(&(struct rng){avatar}) < scene->share;
}

/* The server's slot; NO_SLOT if the avatar is absent or has none. */
uint32_t scene_server_of(const struct scene *scene, uint32_t avatar, size_t view);

struct link {
    uint16_t ends[2];
};

/* The avatars that one frame draws. */
struct cast {
    uint32_t slots[SHOWN_LIMIT];
    size_t count, present;
    ARRAY(struct link) links; /* between the avatars that are drawn */
    bool has_all_links;       /* of the whole world */
};

void links_find(struct scene *scene, struct cast *cast);
/* Leaves about SCENE_LINK_SAMPLE at most, and much the same ones from frame to frame. */
void links_thin(struct scene *scene, struct cast *cast);

/* A server in one view of one frame. */
struct ring {
    uint32_t server; /* slot */
    uint32_t avatars, shown;
    struct point centre; /* of those shown, in the world */
    struct point middle; /* of the ring, in the unit square */
    double radius;
};

/* Gives each ring its middle and radius, and each of the cast with an owner its place on that ring. */
void rings_lay_out(struct scene *scene, size_t view, struct ring *rings, size_t ring_count,
                   const struct cast *cast, const uint16_t *owners, struct point *places);
