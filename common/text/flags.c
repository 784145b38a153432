#include "common/text/flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text/suggest.h"
#include "common/text/units.h"

static bool explain(GOptionContext *context, const GError *failure, struct error *error)
{
    const char *flag = strstr(failure->message, "--");
    if (flag && g_error_matches(failure, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION)) {
        g_autofree char *given = g_strndup(flag, strcspn(flag, "="));
        /* GLib tells a context's flags only through its help, whose prose may name other commands' flags. */
        g_option_context_set_summary(context, NULL);
        g_option_context_set_description(context, NULL);
        g_autofree char *help = g_option_context_get_help(context, FALSE, NULL);
        g_auto(GStrv) words = g_strsplit_set(help, " =,;.`\n", -1);
        const char *nearest = suggest_nearest(given, (const char *const *)words);
        if (nearest && g_str_has_prefix(nearest, "--") && strcmp(nearest, given) != 0)
            return error_input(error, "unknown option '%s'; did you mean '%s'?", given, nearest);
    }
    if (g_error_matches(failure, G_OPTION_ERROR, G_OPTION_ERROR_FAILED))
        return error_input(error, "%s", failure->message);
    return error_input(error, "%s; `%s --help` lists the options", failure->message, g_get_prgname());
}

/* GLib leaves "--" in place when an operand after it begins with a dash. */
static void drop_separator(int *argc, char **argv)
{
    int at = 1;
    while (at < *argc && strcmp(argv[at], "--"))
        at++;
    if (at == *argc)
        return;
    memmove(argv + at, argv + at + 1, (size_t)(--*argc - at) * sizeof *argv);
    argv[*argc] = NULL;
}

bool flags_parse(GOptionContext *context, int *argc, char ***argv, struct error *error)
{
    static gboolean wants_help;
    static const GOptionEntry HELP[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Show this help", NULL}, {0}};
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, HELP, NULL);

    g_autoptr(GError) failure = NULL;
    if (g_option_context_parse(context, argc, argv, &failure) && !wants_help) {
        drop_separator(argc, *argv);
        return true;
    }
    if (failure)
        return explain(context, failure, error);
    char *help = g_option_context_get_help(context, FALSE, NULL);
    const bool printed = fputs(help, stdout) >= 0 && !fflush(stdout);
    g_free(help);
    exit(printed ? STATUS_DONE : STATUS_FAILED);
}

bool flags_count(const char *flag, const char *text, uint64_t min, uint64_t max, uint64_t *count,
                 struct error *error)
{
    return !text || units_parse_count(text, min, max, count, error) || error_context(error, "%s", flag);
}

bool flags_parse_alone(GOptionContext *context, int argc, char **argv, struct error *error)
{
    return flags_parse(context, &argc, &argv, error) &&
           (argc == 1 || error_input(error, "unexpected argument '%s'; `%s --help` lists the options",
                                     argv[1], g_get_prgname()));
}

GOptionContext *flags_context_new(const char *operands, const char *summary, const char *example)
{
    g_autofree char *closing = g_strconcat("Example:\n  ", example, NULL);
    GOptionContext *context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, closing);
    return context;
}
