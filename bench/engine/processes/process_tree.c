#include "bench/engine/processes/process_tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/support/process/process.h"
#include "common/base/idmap.h"
#include "common/base/memory.h"

/* Numbered as in proc_pid_stat(5). */
enum {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_USER_TIME = 14,
    FIELD_SYSTEM_TIME = 15,
    FIELD_CHILDREN_USER_TIME = 16,
    FIELD_CHILDREN_SYSTEM_TIME = 17,
    FIELD_THREADS = 20,
    FIELD_START_TIME = 22,
    FIELD_RESIDENT_PAGES = 24,
};

/* A process never gains an ancestor, so a stranger need not be read for ever. The second look is for one
 * whose parent ended during the first. */
enum {
    LOOKS_AT_A_NEWCOMER = 2,
};

struct process {
    pid_t id, parent;
    int64_t start; /* tells it from a later process with the same id */
    bool has_ended;
    nanos own;
    nanos reaped;   /* of the children that it has waited for */
    nanos departed; /* of its children that are gone, when they were last seen */
    int64_t rss_bytes;
};

struct process_tree {
    ARRAY(struct process) members; /* each after its parent */
    struct idmap listings;         /* for new_processes() */
    pid_t root;
    bool counts_root_memory;
    nanos departed; /* of those that had no parent among the members */
    nanos cpu;
};

static bool process_read(pid_t id, struct process *process)
{
    char path[32], text[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", id);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    /* The name before the other fields may hold any character. */
    char *at = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    if (!at || strlen(at) < strlen(") S "))
        return false;
    const char state = at[2];
    at += strlen(") S");
    int64_t fields[FIELD_RESIDENT_PAGES + 1] = {0};
    for (int field = FIELD_STATE + 1; field <= FIELD_RESIDENT_PAGES; field++)
        fields[field] = g_ascii_strtoll(at, &at, 10);
    const nanos tick = SECOND / sysconf(_SC_CLK_TCK);
    *process = (struct process){
        .id = id,
        .parent = (pid_t)fields[FIELD_PARENT],
        .start = fields[FIELD_START_TIME],
        .has_ended = state == 'Z' && fields[FIELD_THREADS] <= 1,
        .own = (fields[FIELD_USER_TIME] + fields[FIELD_SYSTEM_TIME]) * tick,
        .reaped = (fields[FIELD_CHILDREN_USER_TIME] + fields[FIELD_CHILDREN_SYSTEM_TIME]) * tick,
        .rss_bytes = fields[FIELD_RESIDENT_PAGES] * sysconf(_SC_PAGESIZE),
    };
    return true;
}

/* Those that fewer than LOOKS_AT_A_NEWCOMER calls have listed before. `listings` counts the calls, by id. */
static GArray *new_processes(struct idmap *listings)
{
    struct idmap before = *listings;
    *listings = (struct idmap){0};
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct process));
    g_autoptr(GDir) entries = g_dir_open("/proc", 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        const uint64_t id = g_ascii_strtoull(name, NULL, 10);
        if (!id)
            continue;
        const uint32_t known = idmap_get(&before, id), earlier = known == NO_SLOT ? 0 : known;
        idmap_put(listings, id, earlier + 1);
        struct process process;
        if (earlier < LOOKS_AT_A_NEWCOMER && process_read((pid_t)id, &process))
            g_array_append_val(found, process);
    }
    idmap_clear(&before);
    return found;
}

GArray *process_children(pid_t parent)
{
    struct idmap listings = {0};
    g_autoptr(GArray) all = new_processes(&listings);
    idmap_clear(&listings);
    GArray *children = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, struct process, i).parent == parent)
            g_array_append_val(children, g_array_index(all, struct process, i).id);
    return children;
}

struct process_tree *process_tree_new(pid_t root, bool counts_root_memory)
{
    struct process process;
    if (!process_read(root, &process))
        return NULL;
    struct process_tree *tree = NEW(struct process_tree);
    *tree = (struct process_tree){.root = root, .counts_root_memory = counts_root_memory};
    ARRAY_PUSH(tree->members) = process;
    return tree;
}

void process_tree_free(struct process_tree *tree)
{
    free(tree->members.items);
    idmap_clear(&tree->listings);
    free(tree);
}

/* The kernel adds an ended child's time to its parent's, unless the parent ignores SIGCHLD. */
static nanos cpu_of(const struct process *process)
{
    return process->own + nanos_max(process->reaped, process->departed);
}

static void admit_descendants(struct process_tree *tree, struct idmap *index_of)
{
    g_autoptr(GArray) newcomers = new_processes(&tree->listings);
    for (size_t known = 0; known < tree->members.count;) {
        for (; known < tree->members.count; known++)
            idmap_put(index_of, (uint64_t)tree->members.items[known].id, (uint32_t)known);
        for (guint i = 0; i < newcomers->len; i++) {
            const struct process *process = &g_array_index(newcomers, struct process, i);
            if (idmap_get(index_of, (uint64_t)process->id) == NO_SLOT &&
                idmap_get(index_of, (uint64_t)process->parent) != NO_SLOT)
                ARRAY_PUSH(tree->members) = *process;
        }
    }
}

struct usage process_tree_usage(struct process_tree *tree)
{
    struct idmap index_of = {0};
    admit_descendants(tree, &index_of);
    struct process *members = tree->members.items;
    /* Parents first, so that a child which ends meanwhile is never counted in both. */
    for (struct process *member = members; member < members + tree->members.count; member++) {
        struct process now;
        if (!process_read(member->id, &now) || now.start != member->start) {
            member->id = 0;
            continue;
        }
        now.own = nanos_max(now.own, process_cpu_time(now.id)); /* which is finer than ticks */
        now.departed = member->departed;
        *member = now;
    }
    for (size_t i = tree->members.count; i--;) {
        const uint32_t parent = idmap_get(&index_of, (uint64_t)members[i].parent);
        if (!members[i].id)
            *(parent < i ? &members[parent].departed : &tree->departed) += cpu_of(&members[i]);
    }
    idmap_clear(&index_of);

    struct usage usage = {tree->departed};
    size_t kept = 0;
    for (size_t i = 0; i < tree->members.count; i++) {
        if (!members[i].id)
            continue;
        usage.cpu += cpu_of(&members[i]);
        if (members[i].id != tree->root || tree->counts_root_memory)
            usage.rss_bytes += members[i].rss_bytes;
        members[kept++] = members[i];
    }
    tree->members.count = kept;
    usage.cpu = tree->cpu = nanos_max(tree->cpu, usage.cpu);
    return usage;
}

bool process_tree_is_alive(const struct process_tree *tree)
{
    const struct process *first = tree->members.items;
    return tree->members.count && first->id == tree->root && !first->has_ended;
}
