/* The machines of a run, and the hosts file that lists them. docs/lan.md gives its format. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    HOST_LIMIT = 2048,
};

struct host {
    char *name;    /* [user@]host; never starts with a dash */
    char *address; /* at which the other hosts reach it; NULL to find out */
    char *bin;     /* the folder of its dve; NULL for the default */
    bool main, bots;
    bool servers;           /* takes any number of servers */
    uint32_t fixed_servers; /* or else up to this many, before the others get any */

    /* What its agent reported. */
    GPtrArray *cores;      /* each a list of the hardware threads that we may use: "0,4" */
    uint32_t usable_cores; /* those threads, or fewer under a CPU quota */
    uint64_t descriptor_limit;
};

/* An empty array that owns its hosts. */
GPtrArray *hosts_new(void);
struct host *hosts_add(GPtrArray *hosts, const char *name);
struct host *hosts_find(const GPtrArray *hosts, const char *name);

/* Adds at least one host, or fails. Lines that name the same host add up. */
bool hosts_read(GPtrArray *hosts, const char *path, struct error *error);
/* One line of a hosts file, which it may overwrite. */
bool hosts_take_line(GPtrArray *hosts, char *line, struct error *error);
