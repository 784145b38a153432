#include "bench/study/compare/identity.h"

#include "bench/support/output/folder.h"
#include "common/scenario/inputs.h"
#include "common/text/save.h"

#define IDENTITY_FILE "sweep.txt"
#define HEADER "# dve-sweep 1"

static void append_setting(GString *text, const char *name, const char *value)
{
    if (value)
        g_string_append_printf(text, "%s = %s\n", name, value);
}

/* `hashes` saves reading a trace once for each variant. */
static void append_file(GString *text, GHashTable *hashes, const char *path)
{
    if (!g_hash_table_contains(hashes, path))
        g_hash_table_insert(hashes, g_strdup(path), file_sha256(path));
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = g_strconcat("SHA-256 of ", base, NULL);
    append_setting(text, name, g_hash_table_lookup(hashes, path));
}

static void append_logfiles(GString *text, GHashTable *hashes, char *const *paths)
{
    static const char *const IN_FOLDER[] = {"scenario.ini",     "state.log",           "state.log.gz",
                                            "architecture.log", "architecture.log.gz", "allocation.log",
                                            "allocation.log.gz"};
    for (; paths && *paths; paths++) {
        append_file(text, hashes, *paths);
        for (size_t i = 0; i < COUNT_OF(IN_FOLDER); i++) {
            g_autofree char *path = g_build_filename(*paths, IN_FOLDER[i], NULL);
            append_file(text, hashes, path);
        }
    }
}

static void append_variant(GString *text, GHashTable *hashes, const struct variant *variant)
{
    g_autofree char *scenario = scenario_to_text(variant->scenario);
    g_string_append_printf(text, "\nvariant = %s\n%s", variant->name, strchr(scenario, '\n') + 1);
    append_setting(text, "neighbours", variant->eval.neighbours);
    append_setting(text, "estimator", variant->eval.estimator);
    append_setting(text, "stand-in servers", variant->eval.servers);
    append_setting(text, "strategy", variant->eval.allocs ? *variant->eval.allocs : NULL);
    append_setting(text, "strategy seed", variant->eval.seed);
    g_autoptr(GArray) inputs = scenario_inputs(variant->scenario);
    for (guint i = 0; i < inputs->len; i++)
        append_file(text, hashes, g_array_index(inputs, struct scenario_input, i).path);
}

static char *describe(const struct compare_request *request, const variants *all)
{
    g_autoptr(GHashTable) hashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GString *text = g_string_new(HEADER "\nversion = " DVE_VERSION "\n");
    append_setting(text, "mode", COMPARE_MODE_NAMES[request->mode]);
    if (request->mode == COMPARE_LIVE) {
        append_setting(text, "launcher", request->launch.launcher);
        append_setting(text, "driver", request->launch.driver);
        append_setting(text, "target", request->launch.target);
        append_setting(text, "target-pid", request->launch.target_pid);
        g_string_append_printf(text, "bots-processes = %d\n", request->launch.bots_processes);
        /* A batch system may give other nodes each time, and so another machine to start from. */
        if (request->launch.hosts)
            append_file(text, hashes, request->launch.hosts);
        else if (g_strcmp0(request->launch.launcher, "slurm") != 0)
            append_setting(text, "host", g_get_host_name());
    }
    append_setting(text, "from", request->eval.from);
    append_setting(text, "to", request->eval.to);
    append_logfiles(text, hashes, request->eval.paths);
    for (size_t i = 0; i < all->count; i++)
        append_variant(text, hashes, &all->items[i]);
    return g_string_free(text, FALSE);
}

static bool check_same(const char *folder, const char *saved, const char *wanted, struct error *error)
{
    g_auto(GStrv) old = g_strsplit(saved, "\n", -1), new = g_strsplit(wanted, "\n", -1);
    size_t line = 0;
    while (old[line] && new[line] && !strcmp(old[line], new[line]))
        line++;
    if (!old[line] && !new[line])
        return true;
    return error_input(
        error,
        "the folder %s holds a different sweep: where it has '%s', this one has '%s'; give --out a new one",
        folder, old[line] ? old[line] : "no more", new[line] ? new[line] : "no more");
}

char *identity_claim_folder(const struct compare_request *request, const variants *all, struct error *error)
{
    g_autofree char *wanted = describe(request, all), *saved = NULL;
    g_autofree char *path =
        request->out && *request->out ? g_build_filename(request->out, IDENTITY_FILE, NULL) : NULL;
    if (path && g_file_get_contents(path, &saved, NULL, NULL))
        return check_same(request->out, saved, wanted, error) && folder_reserve(request->out, error)
                   ? g_strdup(request->out)
                   : NULL;
    g_autofree char *folder = folder_create(request->out, "compare", error);
    return folder && text_save(folder, IDENTITY_FILE, wanted, error) ? g_steal_pointer(&folder) : NULL;
}
