/* Films a logged world: frames at even times, as many as fit in a page. */
#pragma once

#include "bench/offline/eval/source.h"
#include "bench/pages/replay/scene.h"
#include "common/scenario/capacities.h"

struct replay_request {
    struct scene_settings scene;
    struct event_source *source;
    /* An allocation logfile for each view; NULL if the source has the assignments of the only one. */
    const char *const *allocation_paths;
    uint32_t stand_in_servers; /* as in struct eval_settings */
    const struct capacities *stand_in_capacity;
    double servers; /* about how many there are */
    nanos from, to; /* the first frame and the last */
};

/* What scene_replay() gives, in at most about 6 MB. */
json_t *replay_film(const struct replay_request *request, struct error *error);
