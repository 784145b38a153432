/* The conversation with the planner. One decision is asked for at a time, and positions wait here meanwhile,
 * so a slow strategy sees fewer instants instead of a growing queue. */
#pragma once

#include "mainserver/core/state.h"

void planning_init(struct main_server *main);
void planning_free(struct main_server *main);
void planning_begin(struct main_server *main, const char *strategy);
void planning_tell(struct main_server *main, const struct message *message);
void planning_tell_join(struct main_server *main, const struct avatar *avatar, nanos time);
void planning_note_cpu(struct main_server *main, uint32_t server, double cpu);
void planning_note_position(struct main_server *main, const struct message *position);
void planning_receive(struct main_server *main, const struct packet *packet);
/* Call it regularly, with how long the main server has run since the last call. */
void planning_watch(struct main_server *main, nanos elapsed);
/* A decision that was asked for in the window is under way, and is not overdue yet. */
bool planning_is_awaited(const struct main_server *main);
/* Returns the run time at which it has more to do. */
nanos planning_advance(struct main_server *main);
