#include "bench/run/results/collection.h"

#include <inttypes.h>

#include "common/base/order.h"
#include "common/part/report.h"
#include "common/text/format.h"

void remark(json_t *list, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    json_auto_t *added = json_text(text);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), added))
            return;
    json_array_append(list, added);
}

void collection_add_problem(struct collection *collection, enum problem_cause cause, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    remark(collection->problems, "%s", text);
    if (json_array_size(collection->causes) < json_array_size(collection->problems))
        json_array_append_new(collection->causes, json_string(PROBLEM_NAMES[cause]));
}

struct daemon_name daemon_name(enum role role, uint64_t id)
{
    struct daemon_name name;
    if (role == ROLE_SERVER || role == ROLE_BOTS)
        snprintf(name.text, sizeof name.text, "%s%" PRIu32, role == ROLE_SERVER ? "s" : "bots", (uint32_t)id);
    else
        g_strlcpy(name.text, role == ROLE_MAIN ? "main" : "dis", sizeof name.text);
    return name;
}

struct daemon_name part_name(const struct saved_part *part)
{
    return daemon_name((enum role)part->final.role, part->final.id);
}

/* A daemon that never passed the start barrier measured nothing, and may not even have an id. */
static bool took_part(const struct saved_part *part)
{
    return (part->sample_count || part->measures.started) &&
           (part->final.role != ROLE_SERVER || part->final.id < SERVER_LIMIT);
}

static void admit(struct collection *collection, struct saved_part *part)
{
    g_autofree char *scenario = saved_part_scenario(part);
    const bool is_main =
        part->sample_count || part->reported ? part->final.role == ROLE_MAIN : scenario != NULL;
    if (is_main || took_part(part)) {
        ARRAY_PUSH(collection->parts) = part;
        return;
    }
    remark(collection->notes, "the daemon of %s never joined the run", part->folder);
    saved_part_free(part);
}

static int compare_parts(const void *a, const void *b)
{
    const struct saved_part *first = *(struct saved_part *const *)a, *second = *(struct saved_part *const *)b;
    return ORDER(first->final.role, second->final.role) ?: ORDER(first->final.id, second->final.id) ?: ORDER(first->sampled.start, second->sampled.start);
}

static bool check_one_run(const struct collection *collection, struct error *error)
{
    const struct saved_part *known = NULL;
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        if (known && part->final.run && part->final.run != known->final.run)
            return error_input(error, "%s and %s are parts of different runs", known->folder, part->folder);
        known = part->final.run ? part : known;
        /* A server's id may be used again once it has gone. */
        const struct saved_part *before = i ? collection->parts.items[i - 1] : NULL;
        if (before && !strcmp(part_name(before).text, part_name(part).text) &&
            (part->final.role != ROLE_SERVER || part->sampled.start <= before->sampled.end))
            return error_input(error, "%s and %s are both the part of %s", before->folder, part->folder,
                               part_name(part).text);
    }
    return true;
}

static bool read_scenario(struct collection *collection, struct error *error)
{
    if (collection->request->scenario) {
        collection->scenario = scenario_copy(collection->request->scenario);
        return true;
    }
    g_autofree char *text = collection->main ? saved_part_scenario(collection->main) : NULL;
    if (!text)
        return error_input(error, "no part has the scenario; name the folder that dve-main had as --dir too");
    collection->scenario = scenario_from_text(text, error);
    return collection->scenario || error_context(error, "the scenario in %s", collection->main->folder);
}

static bool read_engine(struct collection *collection, struct error *error)
{
    for (const char *const *folder = collection->request->parts; folder && *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, PART_ENGINE, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return (collection->engine = json_load_file(path, 0, NULL)) ||
                   error_input(error, "%s is damaged", path);
    }
    return true;
}

static void find_window(struct collection *collection)
{
    const struct saved_part *main = collection->main;
    const nanos start = collection->scenario->warmup;
    nanos end = start + collection->scenario->duration, last_sign = 0;
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        if (!took_part(part))
            continue;
        collection->started = true;
        last_sign = nanos_max(last_sign, part->sampled.end);
        if (part == main)
            end = part->final.window.end;
    }
    collection->window_is_exact = main && main->reported;
    if (!collection->window_is_exact || !collection->started)
        end = nanos_min(end, last_sign);
    collection->window = (struct window){start, nanos_max(start, end)};
}

static void add_mean(struct asr_mean *into, struct asr_mean from)
{
    into->sum += from.sum;
    into->avatars += from.avatars;
}

static void merge_trips(struct round_trips *into, const struct round_trips *from)
{
    add_mean(&into->mean, from->mean);
    histogram_merge(&into->asr, &from->asr);
    histogram_merge(&into->last_ack, &from->last_ack);
}

static void merge_class(struct class_measures *into, const struct class_measures *from)
{
    into->avatars += from->avatars;
    for (int counter = 0; counter < COUNTER_KINDS; counter++)
        into->counters.measured[counter] += from->counters.measured[counter];
    merge_trips(&into->trips, &from->trips);
    histogram_merge(&into->joins, &from->joins);
    player_traffic_merge(&into->traffic, &from->traffic);
}

void collection_merge_part(struct collection *collection, const struct saved_part *part)
{
    struct measures *merged = collection->merged;
    collection->simulated |= part->simulated;
    if (part->final.role == ROLE_SERVER)
        collection->served[part->final.id] = true;
    add_mean(&merged->asr_mean, part->measures.asr_mean);
    for (int timing = 0; timing < TIMING_KINDS; timing++)
        histogram_merge(&merged->timings[timing], &part->measures.timings[timing]);
    for (size_t i = 0; i < part->measures.round_trips.count; i++) {
        const struct round_trips *from = part->measures.round_trips.items[i];
        merge_trips(measures_round_trips(merged, from->server), from);
    }
    player_traffic_merge(&merged->traffic, &part->measures.traffic);
    for (uint32_t i = 0; i < part->measures.classes.count; i++)
        merge_class(measures_class(merged, i), part->measures.classes.items[i]);
}

bool collection_read(struct collection *collection, const struct results_request *request, bool strict,
                     struct error *error)
{
    *collection = (struct collection){.request = request,
                                      .merged = NEW(struct measures),
                                      .problems = json_array(),
                                      .causes = json_array(),
                                      .notes = json_array()};
    for (const char *const *problem = request->problems; problem && *problem; problem++)
        collection_add_problem(collection, PROBLEM_PROCESS, "%s", *problem);
    for (const char *const *note = request->notes; note && *note; note++)
        remark(collection->notes, "%s", *note);
    for (const char *const *folder = request->parts; folder && *folder; folder++) {
        const bool exists = saved_part_exists(*folder);
        struct saved_part *part = exists ? saved_part_read(*folder, error) : NULL;
        if (part)
            admit(collection, part);
        else if (strict)
            return exists ? false
                          : error_input(error, "%s is not a folder that a daemon had as --dir", *folder);
        else if (exists) /* one that is not there is missed by name, if it was needed */
            collection_add_problem(collection, PROBLEM_RECORDS, "%s", error->message);
    }
    if (collection->parts.count) {
        qsort(collection->parts.items, collection->parts.count, sizeof *collection->parts.items,
              compare_parts);
        if (collection->parts.items[0]->final.role == ROLE_MAIN)
            collection->main = collection->parts.items[0];
    }
    if (!check_one_run(collection, error) || !read_scenario(collection, error) ||
        !read_engine(collection, error))
        return false;
    find_window(collection);
    for (size_t i = 0; i < collection->parts.count; i++)
        collection_merge_part(collection, collection->parts.items[i]);
    return true;
}

void collection_clear(struct collection *collection)
{
    for (size_t i = 0; i < collection->parts.count; i++)
        saved_part_free(collection->parts.items[i]);
    free(collection->parts.items);
    scenario_free(collection->scenario);
    measures_clear(collection->merged);
    free(collection->merged);
    json_decref(collection->engine);
    json_decref(collection->problems);
    json_decref(collection->causes);
    json_decref(collection->notes);
    progress_free(collection->progress);
}

size_t collection_count(const struct collection *collection, enum role role)
{
    size_t count = 0;
    for (size_t i = 0; i < collection->parts.count; i++)
        count += collection->parts.items[i]->final.role == role;
    return count;
}

const struct fault *collection_fault(const struct collection *collection, uint64_t server)
{
    for (size_t i = 0; collection->main && i < collection->main->measures.faults.count; i++)
        if (collection->main->measures.faults.items[i].server == server)
            return &collection->main->measures.faults.items[i];
    return NULL;
}

bool collection_lacks_bots(const struct collection *collection)
{
    const size_t expected = collection->window_is_exact ? collection->main->measures.bots_seen : 1;
    return collection_count(collection, ROLE_BOTS) < expected;
}

uint64_t collection_sum(const struct collection *collection, enum role role, enum counter counter)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < collection->parts.count; i++)
        if (collection->parts.items[i]->final.role == role)
            sum += collection->parts.items[i]->final.measured[counter];
    return sum;
}

int64_t collection_peak(const struct collection *collection, enum gauge gauge)
{
    int64_t peak = 0;
    for (size_t i = 0; i < collection->parts.count; i++)
        peak = MAX(peak, collection->parts.items[i]->final.gauges[gauge]);
    return peak;
}
