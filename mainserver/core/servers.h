/* Region servers coming and going. An id is used once in a run. */
#pragma once

#include "mainserver/core/state.h"

uint32_t server_unused_id(const struct main_server *main, uint32_t from);
void server_claim_id(struct main_server *main, uint32_t id, enum server_state state);
bool server_admit(struct main_server *main, struct connection *connection, struct error *error);
void server_take(struct main_server *main, uint32_t id, const struct message *message);
void server_announce(struct main_server *main, uint32_t id);
void server_drain(struct main_server *main, uint32_t id);
void server_lost(struct main_server *main, uint32_t id, nanos last_heard, const char *cause);
void servers_tell_counts(struct main_server *main);
void servers_advance(struct main_server *main);
