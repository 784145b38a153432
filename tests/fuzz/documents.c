/* JSON that dve wrote and reads back: a machine file, a daemon's status, and the summary that `dve diff`
 * takes. Such documents are long, so the input is a list of edits to a real one. */
#include "bench/pages/web/monitor.h"
#include "bench/run/costs/machine_file.h"
#include "bench/study/diff/diff.h"
#include "common/part/status.h"
#include "common/wire/message.h"
#include "tests/fuzz/targets.h"
#include "tests/support/world.h"

#define DATA DVE_SOURCE_DIR "/tests/data/"

enum {
    MOST_EDITS = 8,
};

/* NULL stands for no value at all. */
static json_t *input_value(struct bytes *input)
{
    const uint8_t choice = input_byte(input);
    const int8_t small = (int8_t)input_byte(input);
    switch (choice % 8) {
    case 0:
        return NULL;
    case 1:
        return json_integer(small);
    case 2:
        return json_integer(small * ((json_int_t)1 << (25 + choice / 8)));
    case 3:
        return json_real(ldexp(small, 64 * (choice / 8 - 16)));
    case 4:
        return json_real(small / 16.0);
    case 5:
        return json_pack(choice & 8 ? "n" : choice & 16 ? "[]" : choice & 32 ? "{}" : "b", small & 1);
    default: {
        const struct bytes text = input_take(input, choice / 8);
        return json_stringn((const char *)text.data, text.size);
    }
    }
}

/* Follows the input down from `parent`, and replaces or removes what it finds there. */
static void edit(json_t *parent, struct bytes *input)
{
    for (size_t size; (size = json_object_size(parent) + json_array_size(parent));) {
        const size_t index = input_byte(input) % size;
        void *member = json_object_iter(parent);
        for (size_t i = 0; member && i < index; i++)
            member = json_object_iter_next(parent, member);
        json_t *child = member ? json_object_iter_value(member) : json_array_get(parent, index);
        if (json_object_size(child) + json_array_size(child) && input_byte(input) < 224) {
            parent = child;
            continue;
        }
        json_t *value = input_value(input);
        if (member && value)
            json_object_iter_set_new(parent, member, value);
        else if (member)
            json_object_del(parent, json_object_iter_key(member));
        else if (value)
            json_array_set_new(parent, index, value);
        else
            json_array_remove(parent, index);
        return;
    }
}

static json_t *edited(const json_t *original, struct bytes input)
{
    json_t *document = json_deep_copy(original);
    assert_non_null(document);
    for (int edits = 1 + input_byte(&input) % MOST_EDITS; edits && input.size; edits--)
        edit(document, &input);
    return document;
}

static void write_edited(const char *path, const json_t *original, struct bytes input)
{
    json_auto_t *document = edited(original, input);
    char *text = json_dumps(document, JSON_COMPACT);
    write_input(path, text_bytes(text));
    free(text);
}

/* The real documents, and what they belong to. */
static struct {
    json_t *machine, *summary, *statuses;
    struct scenario *scenario;
    const char *machine_path, *folder, *summary_path;
} real;

static void load_real(void)
{
    real.machine = json_load_file(DATA "machine.json", 0, NULL);
    real.summary = json_load_file(DATA "run-format-1/summary.json", 0, NULL);
    real.machine_path = scratch_path("machine.json");
    real.summary_path = scratch_path("summary.json");
    real.folder =
        g_path_get_dirname(scratch_file("scenario.ini", file_text(DATA "run-format-1/scenario.ini")));

    static const char OPTIONS[] = "servers=2 avatars=6 aoi=0.5 move-period=200ms warmup=0 duration=3s";
    real.scenario = scenario_of(OPTIONS);
    real.statuses = json_array();
    g_autoptr(test_world) world = world_new(OPTIONS, 1, 0);
    for (nanos time = SECOND; time <= 2 * SECOND; time += SECOND) {
        world_run_until(world, time);
        for (size_t i = 0; i < world->cluster->processes.count; i++) {
            struct recent recent = {0};
            histogram_add(&recent_of(&recent, 0)->times, MILLISECOND);
            json_array_append_new(real.statuses,
                                  status_take(&world->cluster->processes.items[i]->core->measures, &recent,
                                              time, (struct usage){0}));
        }
    }
}

static bool read_machine(struct bytes input)
{
    write_edited(real.machine_path, real.machine, input);
    struct error error = {0};
    struct cpu_costs costs;
    json_auto_t *file = machine_file_read(real.machine_path, &costs, &error);
    if (!judged(file, &error))
        return false;
    for (int term = 0; term < TERM_COUNT; term++)
        assert_true(costs.terms[term] >= 0 && costs.terms[term] <= SECOND);
    json_auto_t *mark = machine_mark(file, real.scenario, &(struct extent){{2, 1e3, 1e4, 10, 50}});
    g_autofree char *text = machine_mark_text(mark);
    assert_non_null(text);
    return true;
}

static bool read_summary(struct bytes input)
{
    write_edited(real.summary_path, real.summary, input);
    struct error error = {0};
    json_auto_t *result = diff_run(&(struct diff_request){DATA "run-format-1", real.folder, 0.05}, &error);
    if (!judged(result, &error))
        return false;
    g_autofree char *table = diff_table(result);
    assert_true(g_utf8_validate(table, -1, NULL));
    return true;
}

static bool read_statuses(struct bytes input)
{
    const size_t chosen = input_byte(&input) % json_array_size(real.statuses);
    struct monitor *monitor = monitor_new(real.scenario, false);
    monitor->time = 2 * SECOND;
    for (size_t i = 0; i < json_array_size(real.statuses); i++) {
        json_t *original = json_array_get(real.statuses, i);
        json_auto_t *status = i == chosen ? edited(original, input) : json_incref(original);
        monitor_status(monitor, status);
    }
    monitor_review(monitor);
    struct page page = {0};
    monitor_page(monitor, &page);
    page_clear(&page);
    g_free(monitor_metrics(monitor));
    const bool took_all = monitor->pairs->len == json_array_size(real.statuses) / 2;
    monitor_free(monitor);
    return took_all;
}

bool fuzz_documents(struct bytes input)
{
    static bool (*const READERS[])(struct bytes) = {read_machine, read_summary, read_statuses};
    if (!real.machine)
        load_real();
    const uint8_t choice = input_byte(&input);
    return READERS[choice % COUNT_OF(READERS)](input);
}
