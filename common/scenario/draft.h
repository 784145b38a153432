/* A scenario before it is resolved: only the options that someone gave. scenario_resolve(), in
 * common/movement/resolve.h, fills in the rest, so defaults always follow the latest values.
 *
 *     g_autoptr(scenario_draft) draft = draft_new();
 *     g_option_context_add_group(context, draft_flags(draft));
 *     flags_parse(context, &argc, &argv, error) && draft_read_operands(draft, argc, argv, error)
 *     struct scenario *scenario = scenario_resolve(draft, error);
 */
#pragma once

#include <glib.h>

#include "common/scenario/scenario.h"

typedef struct scenario_draft scenario_draft;

scenario_draft *draft_new(void);
scenario_draft *draft_copy(const scenario_draft *draft);
void draft_free(scenario_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario_draft, draft_free)

/* A flag for each option. The draft must outlive the parsing. */
GOptionGroup *draft_flags(scenario_draft *draft);

/* An INI file. Flags and draft_set() win over it, whichever came first. */
bool draft_read_file(scenario_draft *draft, const char *path, struct error *error);
/* What is left of a command line, from argv[1]: nothing, or one scenario file. */
bool draft_read_operands(scenario_draft *draft, int argc, char **argv, struct error *error);

/* As the flag --NAME VALUE would, checking both. It replaces an earlier value, but adds to `param` and `at`.
 * "auto" brings back a default that follows other options; "none" empties `param`, `at` or a file name. */
bool draft_set(scenario_draft *draft, const char *name, const char *value, struct error *error);
/* A command's own default, which applies only if nobody gives the option. Both arguments must be valid. */
void draft_set_default(scenario_draft *draft, const char *name, const char *value);

/* The text given for an option (the last, if it repeats), or NULL. A command's default does not count. */
const char *draft_given(const scenario_draft *draft, const char *name);
