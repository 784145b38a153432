#include "bench/study/calibrate/calibrate.h"

#include <errno.h>
#include <unistd.h>

#include "bench/cli/args.h"
#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"

struct calibrate_flags {
    struct calibrate_request request;
    char *out;
    gboolean quick, json;
};

static bool read_command_line(int argc, char **argv, struct calibrate_flags *flags, struct error *error)
{
    const GOptionEntry entries[] = {
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, &flags->out, "The machine file to write", "FILE"},
        {"quick", 0, 0, G_OPTION_ARG_NONE, &flags->quick,
         "A quarter of the probes, for a rougher fit over a narrower range", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print the file in place of the table", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = args_new(
        "calibrate", "-o MACHINE.json",
        "Measures what a server's operations cost, here or on --hosts, in about two minutes of live runs.\n"
        "With the file as --machine, a simulation predicts CPU. Keep the machine otherwise idle.",
        "dve calibrate -o machine.json && dve sim --machine machine.json --avatars 2000");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_group(context, launch_options_group_without_driver(&flags->request.launch));
    return flags_parse_alone(context, argc, argv, error) &&
           ((flags->out && *flags->out) ||
            error_input(error, "name the file to write, as in -o machine.json"));
}

/* Before the probes, so that a slip costs neither their time nor some other file. */
static bool check_out(const char *path, const char *folder, struct error *error)
{
    if (access(folder, W_OK | X_OK))
        return error_input(error, "cannot write in %s: %s", folder, g_strerror(errno));
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    json_auto_t *old = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
    return field_is(old, "kind", "machine") ||
           error_input(error, "%s exists, and is not a machine file; give -o another name", path);
}

int command_calibrate(int argc, char **argv)
{
    static struct calibrate_flags flags;
    struct error error;
    if (!read_command_line(argc, argv, &flags, &error))
        return error_report(&error);
    flags.request.is_quick = flags.quick;
    g_autofree char *folder = g_path_get_dirname(flags.out), *name = g_path_get_basename(flags.out);
    json_auto_t *file = check_out(flags.out, folder, &error) ? calibrate_run(&flags.request, &error) : NULL;
    if (!file || !folder_write_json(folder, name, file, &error))
        return error_report(&error);
    print_summary(file, flags.json ? NULL : calibrate_table);
    return STATUS_DONE;
}
