/* The arena and the communication graph. */
#pragma once

#include "bench/pages/replay/scene.h"
#include "bench/pages/report/page.h"
#include "common/scenario/scenario.h"

/* Adds a block for what scene_replay() gave. */
json_t *page_replay(struct page *page, json_t *replay);
/* Adds its opening frame, under its first allocation, as two figures for print. */
void page_replay_stills(struct page *page, const json_t *replay);

/* For a run of that scenario. */
struct scene_settings run_scene_settings(const struct scenario *scenario);
