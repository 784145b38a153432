#include "common/part/cores.h"

#include <glib.h>
#include <math.h>
#include <sched.h>

json_t *cores_allowed(void)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    json_t *threads = json_array();
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            json_array_append_new(threads, json_integer((json_int_t)cpu));
    return threads;
}

static char *read_setting(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Version 2 of control groups has "QUOTA PERIOD" in one file, and version 1 has a file for each. No limit is
 * "max" in the first and -1 in the second. */
static double quota_of_group(const char *folder)
{
    g_autofree char *both = read_setting(folder, "cpu.max");
    g_autofree char *old_quota = read_setting(folder, "cpu.cfs_quota_us");
    g_autofree char *old_period = read_setting(folder, "cpu.cfs_period_us");
    char *rest = NULL;
    const double quota = g_ascii_strtod(*both ? both : old_quota, &rest);
    const double period = g_ascii_strtod(*both ? rest : old_period, NULL);
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

double cores_quota_under(const char *mounts, const char *groups)
{
    double quota = INFINITY;
    g_auto(GStrv) lines = g_strsplit(groups, "\n", -1);
    for (char **line = lines; *line; line++) {
        /* ID:CONTROLLERS:PATH, with no controllers in version 2. */
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3 || !g_regex_match_simple("^$|(^|,)cpu(,|$)", fields[1], 0, 0))
            continue;
        /* Each group above limits ours too. In a container, the top one may be the only one that shows. */
        for (char *end = strchr(fields[2], '\0'); end; end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_autofree char *folder = g_build_filename(mounts, fields[1], fields[2], NULL);
            quota = fmin(quota, quota_of_group(folder));
        }
    }
    return quota;
}

double cores_quota(void)
{
    g_autofree char *groups = read_setting("/proc/self", "cgroup");
    return cores_quota_under("/sys/fs/cgroup", groups);
}

unsigned cores_usable(void)
{
    json_auto_t *threads = cores_allowed();
    return (unsigned)fmax(floor(fmin((double)json_array_size(threads), cores_quota())), 1);
}
