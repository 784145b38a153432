/* Copies files over a writer, and keeps up with those that grow or are replaced. Each piece is a line
 * "@OFFSET NAME BASE64": as JSON, it would take several times the CPU. */
#pragma once

#include "bench/run/launch/pipes.h"
#include "common/base/error.h"

#define MIRROR_MARK "@"

struct mirror;

struct mirror *mirror_new(void);
void mirror_free(struct mirror *mirror);

/* `name` is the relative path that the file gets at the other end. It may not hold a space. */
void mirror_add(struct mirror *mirror, const char *path, const char *name);
/* Adds the new files beneath a relative folder, each under its own path. */
void mirror_scan(struct mirror *mirror, const char *folder);

/* Sends pieces until the writer has enough to do, or all is sent, which sets `caught_up`. */
bool mirror_send(struct mirror *mirror, struct writer *writer, bool *caught_up, struct error *error);
/* Sends a file that exists only in memory. */
void mirror_send_text(struct writer *writer, const char *name, const char *text);

/* Applies a piece beneath `folder`. Refuses a name that is not inside its subfolder `within`. */
bool mirror_receive(const char *folder, const char *within, const char *piece, struct error *error);
