/* The folder that a command writes its results to, and the files in it. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <sys/file.h>

#include "common/base/error.h"
#include "common/scenario/scenario.h"

/* Makes the folder that --out names, with its parents; one that is not empty is refused. If `requested` is
 * NULL, makes a new runs/DATE-TIME-COMMAND. Call it once the input has been checked, so that a refusal leaves
 * nothing behind. Release the path with g_free(). */
char *folder_create(const char *requested, const char *command, struct error *error);

/* Keeps other commands from starting there until this process ends; folder_create() calls it. Only a
 * process's first folder is reserved, since its later ones lie inside that. */
bool folder_reserve(const char *folder, struct error *error);

/* A descriptor that holds a lock on the folder, LOCK_SH or LOCK_EX, until it is closed; -1 if another's lock
 * is in the way or the folder cannot be opened. Whoever writes a run's parts holds a shared one. */
int folder_lock(const char *folder, int kind);

/* In one step, as text_save() does. */
bool folder_write_json(const char *folder, const char *name, const json_t *document, struct error *error);

/* A JSON file of the folder, unless a later release wrote it. */
json_t *folder_read_json(const char *folder, const char *name, struct error *error);
json_t *folder_read_summary(const char *folder, struct error *error);
/* "run", "eval", "compare" and so on; "" if it is of no known kind. */
const char *summary_kind(const json_t *summary);

/* The scenario.ini that a command saved there. */
struct scenario *folder_read_scenario(const char *folder, struct error *error);

/* Appends one cell, without a separator. Numbers stay numbers; no other text can become a formula. */
void csv_append_cell(GString *row, const char *text);

/* Removes a folder and all within it, following no link. */
void tree_remove(const char *folder);
