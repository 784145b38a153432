#include "common/scenario/saved.h"

#include <jansson.h>

#include "common/scenario/ini.h"
#include "common/scenario/inputs.h"
#include "common/scenario/settings.h"
#include "common/text/save.h"

bool scenario_save(const struct scenario *scenario, const char *folder, struct error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *options = scenario_to_text(scenario);
    g_string_append(text, options);
    g_autoptr(GArray) inputs = scenario_inputs(scenario);
    for (guint i = 0; i < inputs->len; i++) {
        const char *path = g_array_index(inputs, struct scenario_input, i).path;
        g_autofree char *hash = file_sha256(path);
        g_autofree char *value = hash ? g_strconcat(hash, " ", path, NULL) : NULL;
        if (value)
            ini_append(text, "input", value);
    }
    return text_save(folder, "scenario.ini", text->str, error);
}

static bool has_hash(const char *path, const char *hash)
{
    g_autofree char *found = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_sha256(path) : NULL;
    return found && !g_ascii_strcasecmp(found, hash);
}

/* If a file moved together with `folder`, some tail of its old path leads to it from `folder` or from a
 * folder above that. NULL if none leads to a file with this hash. */
static char *find_moved(const char *path, const char *hash, const char *folder)
{
    g_autofree char *above = g_strdup(folder);
    for (char *end = above + strlen(above); end; end = strrchr(above, '/')) {
        *end = '\0';
        for (const char *tail = strchr(path, '/'); tail; tail = strchr(tail + 1, '/')) {
            g_autofree char *candidate = g_strconcat(above, tail, NULL);
            if (has_hash(candidate, hash))
                return g_steal_pointer(&candidate);
        }
    }
    return NULL;
}

static bool is_named_by_flag(const scenario_draft *draft, const char *path)
{
    for (guint i = 0; i < draft->settings->len; i++) {
        const struct setting *setting = &g_array_index(draft->settings, struct setting, i);
        if (setting->layer == LAYER_FLAG && strstr(setting->text, path))
            return true;
    }
    return false;
}

/* 0.2.0 kept the hashes only in summary.json, after that of the scenario.ini which they belong to. */
void draft_read_summary_hashes(scenario_draft *draft, const char *path)
{
    g_autofree char *file = g_build_filename(draft->folder, "summary.json", NULL);
    json_auto_t *summary = g_file_test(file, G_FILE_TEST_IS_REGULAR) ? json_load_file(file, 0, NULL) : NULL;
    size_t index;
    json_t *input;
    json_array_foreach (json_object_get(summary, "inputs"), index, input) {
        const char *name, *hash;
        if (json_unpack(input, "{ss ss}", "path", &name, "sha256", &hash) ||
            (!index && !has_hash(path, hash)))
            return;
        if (index)
            g_hash_table_insert(draft->input_hashes, g_strdup(name), g_strdup(hash));
    }
}

bool scenario_find_saved_inputs(struct scenario *scenario, const scenario_draft *draft, struct error *error)
{
    g_autoptr(GArray) inputs = scenario_inputs(scenario);
    for (guint i = 0; i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        const char *hash = g_hash_table_lookup(draft->input_hashes, input->path);
        if (!hash || is_named_by_flag(draft, input->path) || has_hash(input->path, hash))
            continue;
        g_autofree char *moved = find_moved(input->path, hash, draft->folder);
        if (moved && !scenario_replace_input(scenario, input->path, moved, error))
            return false;
        if (!moved && g_file_test(input->path, G_FILE_TEST_IS_REGULAR))
            return error_input(
                error,
                "the %s file %s has changed since this scenario was saved; to run with it as it is "
                "now, name it with a flag, or delete any `input` line for it from the scenario",
                input->role, input->path);
    }
    return true;
}
