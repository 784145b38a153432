/* What a live or simulated world can hold. docs/reliability.md lists every limit. */
#pragma once

#include <stdint.h>

#include "common/base/nanos.h"

/* A client's work is measured over at least this long, from one of its updates to another. */
#define WORK_PERIOD SECOND

enum {
    SERVER_LIMIT = 1024,       /* server ids are below this */
    AVATAR_LIMIT = 2000000,    /* avatars at once */
    VISIT_LIMIT = 20000000,    /* joins in one run or trace */
    MOVE_PAYLOAD_LIMIT = 1024, /* bytes; a move must fit in one datagram */
};

#define AVATAR_ID_LIMIT UINT32_MAX /* avatar ids are below this */
/* Outside clients are offered ids from here up, clear of any that a scenario is likely to use. */
#define FIRST_CLIENT_ID 0x80000000U
#define NO_SERVER UINT32_MAX
