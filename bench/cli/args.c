#include "bench/cli/args.h"

GOptionContext *args_new(const char *command, const char *operands, const char *summary, const char *example)
{
    g_autofree char *name = g_strconcat("dve ", command, NULL);
    g_set_prgname(name);
    return flags_context_new(operands, summary, example);
}

char **args_list(char **given)
{
    g_autofree char *joined = given ? g_strjoinv(",", given) : g_strdup("");
    return g_strsplit(joined, ",", -1);
}
