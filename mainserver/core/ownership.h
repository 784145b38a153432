/* Brings each avatar to the server that it should be on, one step at a time. An avatar has at most one
 * handoff under way. If anything goes wrong in one, both servers let go before the avatar is placed afresh.
 */
#pragma once

#include "mainserver/core/state.h"

void ownership_advance(struct main_server *main, struct avatar *avatar);
void ownership_advance_all(struct main_server *main);
/* Has every server let go of the avatar; `gently` lets them take the moves that are still on their way. */
void ownership_revoke(struct main_server *main, struct avatar *avatar, bool gently);
void ownership_take(struct main_server *main, uint32_t id, const struct message *message);
void ownership_lose_server(struct main_server *main, uint32_t server, struct fault fault);
/* No avatar is between servers, unless there is none to go to. */
bool ownership_is_settled(const struct main_server *main);
void ownership_unassign(struct main_server *main, struct avatar *avatar);
/* Gives a stand-in to those that have waited since that run time or longer; NEVER is for all. */
void ownership_end_waits(struct main_server *main, nanos since);
/* Aborts the handoffs that began before that run time, and returns how many. */
uint32_t ownership_abort_handoffs(struct main_server *main, nanos before);
void ownership_set_served(struct main_server *main, struct avatar *avatar, bool served);

/* Asserts that the avatars' stays and the servers' counts agree. It visits every avatar. */
void ownership_check(const struct main_server *main);
