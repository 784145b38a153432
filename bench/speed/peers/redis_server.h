/* A redis-server of our own: on a free loopback port, saving nothing. */
#pragma once

#include <netinet/in.h>
#include <sys/types.h>

#include "bench/speed/peers/trial.h"

/* Returns once it listens at `address`; 0 if it does not. */
pid_t redis_server_start(const struct trial *trial, struct sockaddr_in *address, struct error *error);

/* "7.0.15"; release with g_free(). NULL if there is no redis-server, or it is too old. */
char *redis_server_version(struct error *error);
