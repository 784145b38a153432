/* The sessions of region servers, bots and outside clients. */
#pragma once

#include "mainserver/core/state.h"

void connections_receive(struct main_server *main, const struct packet *packet);
void connection_lost(struct main_server *main, struct connection *connection, const char *cause);
void connections_check_silence(struct main_server *main);
void connections_clear(struct main_server *main);
