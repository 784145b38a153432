/* The options as command-line flags. */
#include "common/scenario/draft.h"

#include "common/scenario/options.h"

static bool apply_flag(scenario_draft *draft, const char *flag, const char *value, struct error *error)
{
    if (draft_set(draft, flag, value ? value : "on", error))
        return true;
    /* In `--pin world.ini`, GLib takes the operand for the switch's value. */
    struct error ignored;
    const struct scenario_option *option = option_find(flag, &ignored);
    return option && option->type->is_switch && value && g_file_test(value, G_FILE_TEST_EXISTS) &&
           draft_set(draft, flag, "on", error) && draft_read_file(draft, value, error);
}

static gboolean take_flag(const char *flag, const char *value, void *draft, GError **failure)
{
    struct error error;
    if (apply_flag(draft, flag, value, &error))
        return TRUE;
    g_set_error_literal(failure, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, error.message);
    return FALSE;
}

static const char *help_for(const struct scenario_option *option)
{
    const char *fallback = option_default_text(option);
    g_autofree char *help =
        fallback ? g_strdup_printf("%s [%s]", option->meaning, fallback) : g_strdup(option->meaning);
    return g_intern_string(help);
}

GOptionGroup *draft_flags(scenario_draft *draft)
{
    GOptionGroup *group =
        g_option_group_new("scenario", "Scenario options, which are also the keys of SCENARIO.ini [default]:",
                           "Show the scenario options", draft, NULL);
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++) {
        const struct scenario_option *option = &SCENARIO_OPTIONS[i];
        const int flags = G_OPTION_FLAG_FILENAME | (option->type->is_switch ? G_OPTION_FLAG_OPTIONAL_ARG : 0);
        const GOptionEntry entries[] = {
            {option->name, 0, flags, G_OPTION_ARG_CALLBACK, take_flag, help_for(option), option->placeholder},
            {0},
        };
        g_option_group_add_entries(group, entries);
    }
    return group;
}
