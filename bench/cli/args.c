#include "bench/cli/args.h"

#include "common/text/flags.h"
#include "common/text/units.h"

GOptionContext *args_new(const char *command, const char *operands, const char *summary, const char *example)
{
    g_autofree char *name = g_strconcat("dve ", command, NULL);
    g_autofree char *closing = g_strconcat("Example:\n  ", example, NULL);
    g_set_prgname(name);
    GOptionContext *context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, closing);
    return context;
}

bool args_parse(GOptionContext *context, int *argc, char ***argv, struct error *error)
{
    return flags_parse(context, argc, argv, error);
}

bool args_count(const char *flag, const char *text, uint64_t min, uint64_t max, uint64_t *count,
                struct error *error)
{
    return !text || units_parse_count(text, min, max, count, error) || error_context(error, "%s", flag);
}

void print_json(const json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
}
