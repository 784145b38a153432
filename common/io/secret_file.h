#pragma once

#include "common/link/session.h"

/* The secret is the file's first line. */
bool secret_from_file(struct secret *secret, const char *path, struct error *error);
