/* A server for an avatar that cannot wait for the planner's word.
 *
 * Most strategies keep neighbours together, so while the planner is only late, the best guess is the server
 * that it last gave to somebody nearby. Wrong guesses are timed, since they make the figures not the
 * strategy's own. */
#pragma once

#include "mainserver/core/state.h"

void stand_ins_init(struct main_server *main);
void stand_ins_free(struct main_server *main);
/* Call it when an avatar's position or planned server has changed. */
void stand_ins_note_place(struct main_server *main, const struct avatar *avatar);
/* `decision` is the number of the one that was to place the avatar. False if no server is up. */
bool stand_in_choose(struct main_server *main, struct avatar *avatar, uint64_t decision);
/* The planner has placed the avatar, or it is leaving. */
void stand_in_end(struct main_server *main, struct avatar *avatar);
void stand_ins_pass_time(struct main_server *main, nanos elapsed);
void stand_ins_judge(struct main_server *main);
