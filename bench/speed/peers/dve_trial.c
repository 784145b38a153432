/* dve as its users run it: the `dve` beside this program, with defaults for all that the trial leaves open.
 */
#include <glib.h>
#include <jansson.h>

#include "bench/run/launch/machine.h"
#include "bench/run/verdict/verdict.h"
#include "bench/speed/peers/workload.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/folder.h"
#include "bench/support/process/process.h"
#include "common/text/save.h"
#include "common/text/units.h"

static void read_summary(const json_t *summary, struct trial_result *reading)
{
    *reading = (struct trial_result){
        .moves = field_number(summary, "moves.planned"),
        .complete = field_number(summary, "moves.complete"),
        .deliveries = field_number(summary, "deliveries"),
        .acks = field_number(summary, "acks"),
        /* fmin() turns a missing time into an endless one. */
        .p50_ms = fmin(field_number(summary, "last_ack_ms.p50"), INFINITY),
        .p99_ms = fmin(field_number(summary, "last_ack_ms.p99"), INFINITY),
        .relay_cpu = field_number(json_array_get(json_object_get(summary, "servers"), 0), "cpu_percent"),
        .load_cpu = field_number(summary, "bots.cpu_percent"),
    };
    const struct run_verdict verdict = verdict_read(summary);
    const char *objection = verdict_objection(summary, "last_ack_ms.p99");
    reading->cause = verdict.valid ? NULL : verdict.limit;
    if (objection)
        g_strlcpy(reading->problem, verdict.valid ? objection : verdict.problem, sizeof reading->problem);
}

static bool read_result(const char *output, const char *complaints, struct trial_result *reading,
                        struct error *error)
{
    json_t *summary = json_load_file(output, 0, NULL);
    if (!summary) {
        g_autofree char *complaint = process_output(complaints);
        return error_failed(error, "`dve run` gave no summary: %s", complaint);
    }
    read_summary(summary, reading);
    json_decref(summary);
    return true;
}

bool dve_trial(const struct trial *trial, struct trial_result *reading, struct error *error)
{
    g_autofree char *text = workload_scenario_text(trial);
    if (!text_save(trial->scratch, "scenario.ini", text, error))
        return false;
    g_autofree char *program = machine_program("dve");
    g_autofree char *scenario = g_build_filename(trial->scratch, "scenario.ini", NULL);
    g_autofree char *folder = g_build_filename(trial->scratch, "run", NULL);
    g_autofree char *output = g_build_filename(trial->scratch, "dve.json", NULL);
    g_autofree char *complaints = g_build_filename(trial->scratch, "dve.err", NULL);
    const struct quantity hold =
        trial->tick == HOLD_AUTO ? (struct quantity){"auto"} : units_time_text(trial->tick);
    const char *const argv[] = {program, "run",    scenario,  "--json", "--servers", "1",
                                "--pin", "--hold", hold.text, "--out",  folder,      NULL};
    /* It gives its server the first of the two, and on a larger machine no more cores than a peer has. */
    process_pin(trial->relay_cpu, trial->load_cpu);
    const pid_t run = process_spawn_to_files(argv, output, complaints, error);
    if (!run)
        return false;
    process_await(run);
    tree_remove(folder);
    return process_may_go_on(error) && read_result(output, complaints, reading, error);
}
