#include "common/scenario/draft.h"

#include <errno.h>
#include <stdio.h>

#include "common/scenario/ini.h"
#include "common/scenario/paths.h"
#include "common/scenario/saved.h"
#include "common/scenario/settings.h"
#include "common/text/units.h"

enum {
    FILE_SIZE_LIMIT = 1 << 20,
    SETTING_LIMIT = 10000,
};

static void clear_setting(void *item)
{
    struct setting *setting = item;
    g_free(setting->text);
    g_free(setting->origin);
}

scenario_draft *draft_new(void)
{
    scenario_draft *draft = g_new0(scenario_draft, 1);
    draft->settings = g_array_new(FALSE, FALSE, sizeof(struct setting));
    g_array_set_clear_func(draft->settings, clear_setting);
    draft->input_hashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return draft;
}

static void insert(scenario_draft *draft, struct setting setting)
{
    guint at = draft->settings->len;
    while (at && g_array_index(draft->settings, struct setting, at - 1).layer > setting.layer)
        at--;
    setting.text = g_strdup(setting.text);
    setting.origin = g_strdup(setting.origin);
    g_array_insert_val(draft->settings, at, setting);
}

scenario_draft *draft_copy(const scenario_draft *draft)
{
    scenario_draft *copy = draft_new();
    copy->has_file = draft->has_file;
    copy->is_saved = draft->is_saved;
    copy->folder = g_strdup(draft->folder);
    GHashTableIter inputs;
    g_hash_table_iter_init(&inputs, draft->input_hashes);
    for (void *path = NULL, *hash = NULL; g_hash_table_iter_next(&inputs, &path, &hash);)
        g_hash_table_insert(copy->input_hashes, g_strdup(path), g_strdup(hash));
    for (guint i = 0; i < draft->settings->len; i++)
        insert(copy, g_array_index(draft->settings, struct setting, i));
    return copy;
}

void draft_free(scenario_draft *draft)
{
    if (!draft)
        return;
    g_array_unref(draft->settings);
    g_hash_table_unref(draft->input_hashes);
    g_free(draft->folder);
    g_free(draft);
}

static const struct setting *last_setting(const scenario_draft *draft, const char *name, enum layer highest)
{
    for (guint i = draft->settings->len; i--;) {
        const struct setting *setting = &g_array_index(draft->settings, struct setting, i);
        if (setting->layer <= highest && !strcmp(setting->option->name, name))
            return setting;
    }
    return NULL;
}

const struct setting *draft_setting(const scenario_draft *draft, const char *name)
{
    const struct setting *setting = last_setting(draft, name, LAYER_FLAG);
    return setting && !option_is_reset(setting->option, setting->text) ? setting : NULL;
}

bool draft_mentions(const scenario_draft *draft, const char *name)
{
    return last_setting(draft, name, LAYER_FLAG) != NULL;
}

bool draft_overrules(const scenario_draft *draft, const char *other, const struct setting *setting)
{
    const struct setting *rival = last_setting(draft, other, LAYER_FLAG);
    return rival && rival->layer > setting->layer;
}

bool draft_blame(const scenario_draft *draft, const char *name, struct error *error)
{
    const struct setting *setting = draft_setting(draft, name);
    return error_context(error, "%s", setting ? setting->origin : name);
}

const char *draft_given(const scenario_draft *draft, const char *name)
{
    const struct setting *setting = draft_setting(draft, name);
    return setting && setting->layer > LAYER_COMMAND_DEFAULT ? setting->text : NULL;
}

/* The text to keep for a value; NULL if it is not valid. */
static char *check_value(const struct scenario_option *option, const char *value, const char *folder,
                         struct error *error)
{
    if (option_is_reset(option, value))
        return g_strdup(value);
    if (!*value) {
        if (!option_default_text(option))
            return g_strdup("none");
        error_set(error, STATUS_BAD_INPUT, "the value is missing");
        return NULL;
    }
    g_autofree char *text =
        folder && option->type->anchor ? option->type->anchor(option, value, folder, error) : g_strdup(value);
    struct scenario *trial = scenario_new();
    const bool is_valid = text && option->type->parse(option, text, trial, error);
    scenario_free(trial);
    return is_valid ? g_steal_pointer(&text) : NULL;
}

static bool set_in_layer(scenario_draft *draft, enum layer layer, const char *name, const char *value,
                         struct error *error)
{
    const struct scenario_option *option = option_find(name, error);
    if (!option)
        return false;
    g_autofree char *origin = g_strconcat("--", option->name, NULL);
    g_autofree char *text = check_value(option, value, ".", error);
    if (!text)
        return error_context(error, "%s", origin);
    insert(draft, (struct setting){option, layer, text, origin});
    return true;
}

bool draft_set(scenario_draft *draft, const char *name, const char *value, struct error *error)
{
    return set_in_layer(draft, LAYER_FLAG, name, value, error);
}

void draft_set_default(scenario_draft *draft, const char *name, const char *value)
{
    struct error error;
    if (!set_in_layer(draft, LAYER_COMMAND_DEFAULT, name, value, &error))
        g_error("%s", error.message);
}

struct ini_source {
    scenario_draft *draft;
    const char *folder;
};

static bool take_format(scenario_draft *draft, const char *value, struct error *error)
{
    uint64_t format;
    if (!units_parse_count(value, 1, UINT32_MAX, &format, error))
        return error_context(error, "format");
    if (format > SCENARIO_FORMAT)
        return error_input(error,
                           "this scenario has format version %s, from a later dve; this one reads up to %d",
                           value, SCENARIO_FORMAT);
    draft->is_saved = true;
    return true;
}

static bool take_input(const struct ini_source *source, const char *value, struct error *error)
{
    const size_t digits = strspn(value, "0123456789abcdefABCDEF");
    if (digits != 64 || value[digits] != ' ')
        return error_input(error, "input must be a file's SHA-256 hash, a space and its name");
    if (source->folder)
        g_hash_table_insert(source->draft->input_hashes, path_anchor(value + digits + 1, source->folder),
                            g_strndup(value, digits));
    return true;
}

static bool take_site_reach(struct site_reach *reach, const char *value, struct error *error)
{
    g_auto(GStrv) times = g_strsplit(value, " ", -1);
    if (g_strv_length(times) != 2)
        return error_input(error,
                           SITE_REACH_KEY " must be two times; dve writes this line, and it may be deleted");
    return units_parse_time(times[0], &reach->clients, error) &&
           units_parse_time(times[1], &reach->servers, error);
}

static bool take_line(void *context, const char *key, const char *value, const char *line,
                      struct error *error)
{
    const struct ini_source *source = context;
    if (!g_ascii_strcasecmp(key, "format"))
        return take_format(source->draft, value, error);
    if (!g_ascii_strcasecmp(key, "input"))
        return take_input(source, value, error);
    if (!g_ascii_strcasecmp(key, SITE_REACH_KEY))
        return take_site_reach(&source->draft->site_reach, value, error);
    if (source->draft->settings->len >= SETTING_LIMIT)
        return error_input(error, "a scenario has at most %d settings", SETTING_LIMIT);
    const struct scenario_option *option = option_find(key, error);
    if (!option)
        return false;
    g_autofree char *text = check_value(option, value, source->folder, error);
    if (!text)
        return error_context(error, "%s", option->name);
    const struct setting *earlier =
        option->type->repeats ? NULL : last_setting(source->draft, option->name, LAYER_FILE);
    if (earlier && earlier->layer == LAYER_FILE && strcmp(earlier->text, text) != 0)
        return error_input(error, "%s is given twice, with different values (%s = %s)", option->name,
                           earlier->origin, earlier->text);
    g_autofree char *origin = g_strdup_printf("%s: %s", line, option->name);
    insert(source->draft, (struct setting){option, LAYER_FILE, text, origin});
    return true;
}

bool draft_read_text(scenario_draft *draft, const char *text, const char *source, const char *folder,
                     struct error *error)
{
    const guint before = draft->settings->len;
    return ini_visit(text, source, take_line, &(struct ini_source){draft, folder}, error) &&
           (draft->settings->len > before ||
            error_input(error, "%s sets no option; a scenario has lines such as `avatars = 400`", source));
}

/* `text` has room for FILE_SIZE_LIMIT + 1 bytes, all zero. */
static bool read_small_file(const char *path, char *text, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    const size_t length = file ? fread(text, 1, FILE_SIZE_LIMIT + 1, file) : 0;
    const int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause)
        return error_input(error, "cannot read the scenario %s: %s", path, g_strerror(cause));
    if (length > FILE_SIZE_LIMIT)
        return error_input(error, "%s is too large for a scenario, which has at most 1 MiB", path);
    if (strlen(text) != length)
        return error_input(error, "%s is not plain text; if it is UTF-16, save it as UTF-8", path);
    return true;
}

bool draft_read_file(scenario_draft *draft, const char *path, struct error *error)
{
    if (draft->has_file)
        return error_input(error, "unexpected argument '%s': give at most one scenario file", path);
    draft->has_file = true;
    g_autofree char *text = g_malloc0(FILE_SIZE_LIMIT + 1);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *absolute = path_anchor(path, NULL);
    draft->folder = g_path_get_dirname(absolute);
    if (!read_small_file(path, text, error) || !draft_read_text(draft, text, path, folder, error))
        return false;
    if (draft->is_saved && !g_hash_table_size(draft->input_hashes))
        draft_read_summary_hashes(draft, path);
    return true;
}

bool draft_read_operands(scenario_draft *draft, int argc, char **argv, struct error *error)
{
    for (int i = 1; i < argc; i++)
        if (!draft_read_file(draft, argv[i], error))
            return false;
    return true;
}
