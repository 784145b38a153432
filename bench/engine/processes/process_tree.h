/* A process and all that descend from it, as /proc shows them. Nothing here sends a signal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/part/usage.h"

struct process_tree;

/* NULL if there is no such process. */
struct process_tree *process_tree_new(pid_t root, bool counts_root_memory);
void process_tree_free(struct process_tree *tree);

/* The CPU time of all members so far, ended ones included, and the memory of those that live. A process stays
 * a member when its parent ends. */
struct usage process_tree_usage(struct process_tree *tree);
/* As of the last look. */
bool process_tree_is_alive(const struct process_tree *tree);

/* Of pid_t. */
GArray *process_children(pid_t parent);
