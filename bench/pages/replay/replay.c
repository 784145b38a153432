#include "bench/pages/replay/replay.h"

#include "bench/support/output/readable.h"
#include "bench/support/progress/progress.h"

enum {
    STEP_LIMIT = 100, /* from the first frame to the last */
    BYTE_BUDGET = 6000000,
    SERVER_BYTES = 160, /* in one view of one frame */
};

/* Events, and the next of them. */
struct reel {
    struct event_source *source;
    struct logged_event next;
    enum read_status status;
    size_t view;
};

static nanos frame_step(const struct replay_request *request)
{
    const double avatars = fmin(request->scene.avatars, SCENE_AVATAR_SAMPLE);
    const double view_bytes = 8 * avatars + SERVER_BYTES * fmin(request->servers, avatars + 64);
    const double frame_bytes =
        (avatars + SCENE_LINK_SAMPLE) * 16 / 3 + (double)request->scene.view_count * view_bytes;
    const double steps = fmax(1, fmin(STEP_LIMIT, BYTE_BUDGET / frame_bytes - 2));
    const double seconds = round_step(fmax(0.1, nanos_to_seconds(request->to - request->from) / steps));
    return (nanos)round(fmin(seconds, 1e9) * 1e9);
}

static bool play_until(struct reel *reel, struct scene *scene, nanos time, struct error *error)
{
    while (reel->status == READ_OK && reel->next.event.time <= time) {
        scene_tell(scene, &reel->next.event, reel->view);
        reel->status = reel->source->next(reel->source, &reel->next, error);
    }
    return reel->status != READ_FAILED;
}

static bool load_reel(struct reel *reel, struct event_source *source, size_t view, struct error *error)
{
    *reel = (struct reel){.source = source, .status = READ_FAILED, .view = view};
    if (source)
        reel->status = source->next(source, &reel->next, error);
    return reel->status != READ_FAILED;
}

static json_t *film(const struct replay_request *request, struct scene *scene, struct reel *reels,
                    size_t reel_count, struct progress *progress, struct error *error)
{
    const nanos step = frame_step(request);
    json_auto_t *frames = json_array();
    for (nanos time = request->from;; time += nanos_min(step, request->to - time)) {
        for (size_t i = 0; i < reel_count; i++)
            if (!play_until(&reels[i], scene, time, error))
                return NULL;
        if (scene_has_changed(scene) || time == request->from)
            json_array_append_new(frames, scene_frame(scene, time));
        progress_update(progress, request->source->progress(request->source), NULL);
        if (time >= request->to)
            return scene_replay(scene, json_incref(frames));
    }
}

json_t *replay_film(const struct replay_request *request, struct error *error)
{
    struct reel reels[1 + SCENE_VIEW_LIMIT];
    size_t count = 0;
    bool loaded = load_reel(&reels[count++], request->source, 0, error);
    for (size_t view = 0; loaded && request->allocation_paths && view < request->scene.view_count; view++) {
        const char *const *path = &request->allocation_paths[view];
        loaded = load_reel(&reels[count++], source_from_paths(path, 1, 1u << LOGFILE_ALLOCATION, error), view,
                           error);
    }
    struct scene *scene = scene_new(&request->scene);
    for (uint32_t id = 0; id < request->stand_in_servers; id++)
        scene_tell(scene,
                   &(struct event){.time = INT64_MIN,
                                   .type = EVENT_SERVER_CREATE,
                                   .server = id,
                                   .capacity = capacity_of(request->stand_in_capacity, id)},
                   0);
    struct progress *progress = progress_new("drawing the arena");
    json_t *replay = loaded ? film(request, scene, reels, count, progress, error) : NULL;
    progress_free(progress);
    scene_free(scene);
    for (size_t i = 1; i < count; i++)
        source_close(reels[i].source);
    return replay;
}
