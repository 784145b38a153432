/* Reads the logfiles of a live run's parts as they grow. */
#pragma once

#include "common/log/journal.h"

struct follower;

struct follower *follower_new(const char *run_folder);
void follower_free(struct follower *follower);

/* Tells of the whole lines that are new, up to a bound for each file, so that one call is always short. */
void follower_read(struct follower *follower, void (*tell)(void *context, const struct event *event),
                   void *context);
