/* Joins and leaves. */
#pragma once

#include "mainserver/core/state.h"

void avatar_join(struct main_server *main, struct connection *client, const struct message *join);
void avatar_leave(struct main_server *main, struct connection *client, const struct message *leave);
void avatars_lose_client(struct main_server *main, const struct connection *client);
void avatars_forget_departures(struct main_server *main);
void avatars_log_first(struct main_server *main);
