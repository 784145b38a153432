/* An evaluation's folder does not hold the logfiles that it read, so it keeps their replay instead. */
#pragma once

#include "bench/offline/eval/eval.h"

#define EVAL_REPLAY "replay.json"

/* Reads the logfiles once more, after eval_record() has filled `folder`. Pipes can be read only once, so with
 * one among them nothing is written. */
bool eval_replay_write(const struct eval_settings *settings, const char *const *paths, size_t count,
                       const json_t *summary, const char *folder, struct error *error);
