#include "common/daemon/flags.h"

#include <errno.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

#include "common/base/descriptors.h"
#include "common/daemon/supervisor.h"
#include "common/io/address.h"
#include "common/io/secret_file.h"
#include "common/log/reader.h"
#include "common/plugin/plugin.h"
#include "common/text/flags.h"

GOptionContext *daemon_flags_context(struct daemon_flags *flags, bool calls_main, const char *summary,
                                     const char *example)
{
    const GOptionEntry entries[] = {
        {"main", 0, 0, G_OPTION_ARG_STRING, &flags->main_address, "Where the main server listens",
         "HOST:PORT"},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &flags->folder,
         "A new folder for this daemon's part of the results", "DIR"},
        {"secret-file", 0, 0, G_OPTION_ARG_FILENAME, &flags->secret_file, "A file with the run secret",
         "FILE"},
        {"supervised", 0, 0, G_OPTION_ARG_NONE, &flags->supervised,
         "Read the secret from standard input, exit at its end, and print events as JSON", NULL},
        {"watched", 0, 0, G_OPTION_ARG_NONE, &flags->watched,
         "With --supervised, also print a status once a second", NULL},
        {"cpus", 0, 0, G_OPTION_ARG_STRING, &flags->cpus, "Run only on these cores", "0,2,3"},
        {"plugins", 0, 0, G_OPTION_ARG_FILENAME, &flags->plugins,
         "Where the scenario's plug-ins are on this host", "DIR"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &flags->version, "Print the version", NULL},
        {0},
    };
    setlocale(LC_CTYPE, "");
    flags->calls_main = calls_main;
    GOptionContext *context = flags_context_new(NULL, summary, example);
    g_option_context_add_main_entries(context, entries + !calls_main, NULL);
    return context;
}

static bool read_secret(struct daemon_flags *flags, struct error *error)
{
    if (flags->secret_file)
        return secret_from_file(&flags->secret, flags->secret_file, error);
    if (!flags->supervised)
        return error_input(
            error, "give the run secret with --secret-file; `head -c 32 /dev/urandom | base64` makes one");
    g_autofree char *text = supervisor_read_secret();
    return secret_from_text(&flags->secret, text, error);
}

static bool keep_to_cpus(const char *list, struct error *error)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    g_auto(GStrv) numbers = g_strsplit(list, ",", -1);
    for (char **number = numbers; *number; number++) {
        guint64 cpu = 0;
        if (!g_ascii_string_to_unsigned(*number, 10, 0, CPU_SETSIZE - 1, &cpu, NULL))
            return error_input(error, "--cpus: '%s' is not the number of a core", *number);
        CPU_SET(cpu, &cpus);
    }
    return !sched_setaffinity(0, sizeof cpus, &cpus) ||
           error_input(error, "--cpus %s: %s", list, strerror(errno));
}

static bool check_main_address(const char *address, struct error *error)
{
    union address resolved;
    if (!address)
        return error_input(error, "say where the main server listens, with --main HOST:PORT");
    if (!address_resolve(address, &resolved, error))
        return error_context(error, "--main");
    return address_parts(&resolved).port || error_input(error, "--main: '%s' has no port", address);
}

bool daemon_flags_apply(struct daemon_flags *flags, GOptionContext *context, int argc, char **argv,
                        struct error *error)
{
    g_set_prgname(program_invocation_short_name);
    if (!flags_parse(context, &argc, &argv, error))
        return false;
    if (flags->version) {
        printf("%s " DVE_VERSION " protocol %d\n", g_get_prgname(), PROTOCOL_VERSION);
        exit(STATUS_DONE);
    }
    plugins_take_from(flags->plugins);
    if (argc > 1)
        return error_input(error, "'%s' is not an option; --help lists them", argv[1]);
    if (flags->calls_main && !check_main_address(flags->main_address, error))
        return false;
    if (!flags->folder)
        return error_input(error, "name a folder for this daemon's results, with --dir");
    if (flags->supervised)
        log_readers_mute();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    descriptors_reserve_standard();
    flags->descriptor_limit = descriptors_raise_limit();
    return read_secret(flags, error) && (!flags->cpus || keep_to_cpus(flags->cpus, error));
}

void daemon_flags_clear(struct daemon_flags *flags)
{
    g_free(flags->main_address);
    g_free(flags->folder);
    g_free(flags->secret_file);
    g_free(flags->cpus);
    g_free(flags->plugins);
}
