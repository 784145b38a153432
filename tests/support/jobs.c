#include "tests/support/jobs.h"

#include <netinet/in.h>
#include <signal.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 30000,
    POLLS = 4000,
    LOWEST_PORT = 10000,
    EPHEMERAL_PORTS = 32768, /* the first, by Linux's default */
};

void jobs_tag_processes(void)
{
    g_setenv("DVE_TEST_TAG", text_printf("%08x%08x", g_random_int(), g_random_int()), FALSE);
}

/* Whether a /proc file of zero-separated strings has one equal to `wanted`. */
static bool lists(const char *pid, const char *file, const char *wanted)
{
    g_autofree char *path = g_build_filename("/proc", pid, file, NULL);
    g_autofree char *text = NULL;
    size_t size = 0;
    g_file_get_contents(path, &text, &size, NULL);
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        if (!strcmp(text + at, wanted))
            return true;
    return false;
}

/* The next tagged process's id; NULL at the end. */
static const char *next_process(GDir *processes, char **name)
{
    g_autofree char *tag = g_strconcat("DVE_TEST_TAG=", g_getenv("DVE_TEST_TAG"), NULL);
    for (const char *pid; (pid = g_dir_read_name(processes));) {
        g_autofree char *path = g_build_filename("/proc", pid, "comm", NULL);
        g_clear_pointer(name, g_free);
        if (g_ascii_isdigit(*pid) && lists(pid, "environ", tag) &&
            g_file_get_contents(path, name, NULL, NULL)) {
            g_strchomp(*name);
            return pid;
        }
    }
    return NULL;
}

static pid_t pid_from_text(const char *text)
{
    return (pid_t)strtol(text, NULL, 10);
}

static bool belongs_to_a_run(const char *name)
{
    return g_str_has_prefix(name, "dve") || !strcmp(name, "ssh") || !strcmp(name, "srun") ||
           !strcmp(name, "socat");
}

pid_t process_find(const char *name, const char *argument)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    g_autofree char *found = NULL;
    for (const char *pid; (pid = next_process(processes, &found));)
        if (!strcmp(found, name) && (!argument || lists(pid, "cmdline", argument)))
            return pid_from_text(pid);
    fail_msg("no %s is running with %s", name, argument ? argument : "any argument");
    abort();
}

const char *processes_left(void)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    g_autofree char *name = NULL;
    const char *names = "";
    while (next_process(processes, &name))
        if (belongs_to_a_run(name))
            names = text_printf("%s %s", names, name);
    return names;
}

void await_no_processes(void)
{
    for (int i = 0; i < POLLS && *processes_left(); i++)
        g_usleep(POLL_MICROSECONDS);
    assert_string_equal(processes_left(), "");
}

int jobs_clean_up(void **state)
{
    (void)state;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    g_autofree char *name = NULL;
    for (const char *pid; (pid = next_process(processes, &name));)
        if (belongs_to_a_run(name))
            kill(pid_from_text(pid), SIGKILL);
    return 0;
}

void await_success(const char *format, ...)
{
    FORMAT_ARGUMENTS(format, command);
    for (int i = 0; shell("%s", command).status; i++) {
        if (i == POLLS)
            fail_msg("`%s` never succeeded; %s", command, shell("tail ./*.err").out);
        g_usleep(POLL_MICROSECONDS);
    }
}

struct outcome shell_until_timeout(const char *command, const char *expected)
{
    struct outcome outcome = {.err = ""};
    for (unsigned seconds = 2; seconds <= 128 && !strstr(outcome.err, expected); seconds *= 2)
        outcome = shell("%s %us", command, seconds);
    assert_contains(outcome.err, expected);
    return outcome;
}

void await_run_time(const char *folder, double seconds)
{
    await_success("cat %s/parts/bots*/state.log | awk '$3 == \"update\" && $1 >= %g {n++} END {exit !n}'",
                  folder, seconds);
}

pid_t job_start(const char *name, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, command);
    const struct outcome outcome =
        shell("job=%s; rm -f $job.status; (%s >$job.out 2>$job.err & echo $!; exec >&- 2>&-; wait $!; "
              "echo $? >$job.status) &",
              name, command);
    const pid_t pid = pid_from_text(outcome.out);
    assert_true(pid > 1);
    return pid;
}

struct outcome job_wait(const char *name)
{
    await_success("test -s %s.status", name);
    return shell("job=%s; cat $job.out; cat $job.err >&2; exit $(cat $job.status)", name);
}

const char *summary_problems(json_t *summary)
{
    const json_t *problems = json_at(summary, "problems");
    const char *text = "";
    for (size_t i = 0; i < json_array_size(problems); i++)
        text = text_printf("%s%s\n", text, json_string_value(json_array_get(problems, i)));
    return text;
}

json_t *sound_summary(struct outcome outcome)
{
    if (!*outcome.out)
        fail_msg("the run exited %d: %s", outcome.status, outcome.err);
    json_t *summary = parse_json(outcome.out);
    const json_t *problems = json_at(summary, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++)
        if (!strstr(json_string_value(json_array_get(problems, i)), "late"))
            fail_msg("the run is invalid: %s%s", summary_problems(summary), outcome.err);
    assert_int_equal(outcome.status, json_array_size(problems) > 0);
    return summary;
}

static bool is_free(unsigned port, int type)
{
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    const int probe = socket(AF_INET, type, 0);
    assert_true(probe >= 0);
    const bool bound = !bind(probe, (const struct sockaddr *)&address, sizeof address);
    close(probe);
    return bound;
}

unsigned free_port(void)
{
    static unsigned next;
    if (!next)
        next = g_random_int_range(LOWEST_PORT, EPHEMERAL_PORTS - 1000);
    while (!is_free(next, SOCK_STREAM) || !is_free(next, SOCK_DGRAM))
        assert_true(++next < EPHEMERAL_PORTS);
    return next++;
}

struct outcome job_interrupt(const char *name, pid_t dve)
{
    kill(dve, SIGINT);
    struct outcome outcome = job_wait(name);
    if (outcome.status != 130)
        fail_msg("the run exited %d: %s", outcome.status, outcome.err);
    outcome.status = !json_is_true(json_at(parse_json(outcome.out), "valid"));
    return outcome;
}
