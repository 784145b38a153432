#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "bench/cli/commands.h"
#include "bench/cli/ending.h"
#include "common/base/descriptors.h"
#include "common/base/error.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} COMMANDS[] = {
    {"run", command_run, "Start a live world, measure it and write a run folder"},
    {"sim", command_sim, "The same under a virtual clock and network"},
    {"import", command_import, "Turn an outside movement trace into a client state logfile"},
    {"gen", command_gen, "Write a scenario's movement as logfiles, without running servers"},
    {"paper", command_paper, "Repeat a paper's experiment, beside its published findings"},
    {"eval", command_eval, "Replay logfiles and report what an allocation costs"},
    {"report", command_report, "Rebuild a folder's report.html and its figures for print"},
    {"compare", command_compare, "Repeat variants of a scenario, and say which differences are real"},
    {"diff", command_diff, "Say whether a result has got worse since an earlier one"},
    {"capacity", command_capacity, "Find the most avatars, or the fewest servers, that meet a target"},
    {"calibrate", command_calibrate, "Measure a server's costs, so that a simulation can predict CPU"},
    {"collect", command_collect, "Make a run folder from the parts of daemons started by hand"},
    {"agent", command_agent, NULL}, /* started by `dve run`, and so not listed */
    {0},
};

static void print_usage(FILE *out)
{
    fputs("dve: a testbed for multi-server virtual worlds\n\nUsage: dve COMMAND [options]\n\n", out);
    for (const struct command *command = COMMANDS; command->name; command++)
        if (command->summary)
            fprintf(out, "  %-9s %s\n", command->name, command->summary);
    fputs("\nExample:\n  dve run --servers 4 --avatars 400 --out first && dve eval first\n\n"
          "`dve COMMAND --help` lists a command's options.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_BAD_INPUT;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return STATUS_DONE;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("dve " DVE_VERSION);
        return STATUS_DONE;
    }
    for (const struct command *command = COMMANDS; command->name; command++)
        if (!strcmp(argv[1], command->name))
            return command->run(argc - 1, argv + 1);
    fprintf(stderr, "dve: there is no command '%s'; `dve --help` lists them\n", argv[1]);
    return STATUS_BAD_INPUT;
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers keep their decimal point in every locale. */
    setlocale(LC_CTYPE, "");
    descriptors_reserve_standard();
    signal(SIGCHLD, SIG_DFL); /* if it was left ignored, g_spawn_sync() would get no exit status */
    const int status = dispatch(argc, argv);
    struct error error;
    if (!flush_printed(&error)) {
        error_report(&error);
        return status ? status : STATUS_FAILED;
    }
    return status;
}
