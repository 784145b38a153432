/* A world as its log events leave it, and pictures of it for the report's arena and communication graph. */
#pragma once

#include <jansson.h>

#include "bench/offline/eval/neighbourhood.h"
#include "common/log/event.h"

enum {
    SCENE_VIEW_LIMIT = 6,       /* allocations of the same world */
    SCENE_AVATAR_SAMPLE = 3000, /* about so many are drawn, at most */
    SCENE_LINK_SAMPLE = 3000,
};

struct scene_settings {
    struct neighbourhood neighbourhood;
    const char *const *views; /* a name for each allocation */
    size_t view_count;
    double avatars;       /* about the most at once, which sets the share that is drawn */
    struct bounds bounds; /* the least that the arena shows; may be EMPTY_BOUNDS */
};

struct scene;

/* The names must outlive the scene. */
struct scene *scene_new(const struct scene_settings *settings);
void scene_free(struct scene *scene);

/* `view` says whose assignment it is. Events may come up to a few seconds out of order, as daemons' logs do.
 */
void scene_tell(struct scene *scene, const struct event *event, size_t view);
/* Frees the room of avatars that left well before `time`. Each frame does this too. */
void scene_forget(struct scene *scene, nanos time);
/* Whether it was told anything since the last frame. */
bool scene_has_changed(const struct scene *scene);

/* The type Frame of bench/pages/report/page/types.d.ts. */
json_t *scene_frame(struct scene *scene, nanos time);
/* The type Replay there, of frames that this scene gave. Takes the array. */
json_t *scene_replay(const struct scene *scene, json_t *frames);
