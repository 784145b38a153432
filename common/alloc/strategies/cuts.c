#include "common/alloc/strategies/cuts.h"

#include <assert.h>

#include "common/base/order.h"

/* What is left to do for one node. */
struct task {
    uint32_t node, first_part, parts;
    struct cut_item *items;
    size_t count;
};

static int compare_items(const void *left, const void *right, void *context)
{
    const struct cut_item *a = left, *b = right;
    const bool along_y = *(const bool *)context;
    double difference = coordinate(a->position, along_y) - coordinate(b->position, along_y);
    if (difference == 0)
        difference = coordinate(a->position, !along_y) - coordinate(b->position, !along_y);
    return ORDER(difference, 0) ?: ORDER(a->id, b->id);
}

bool cuts_is_tall(const struct cut_item *items, size_t count)
{
    struct bounds box = EMPTY_BOUNDS;
    for (size_t i = 0; i < count; i++)
        bounds_include(&box, items[i].position);
    return bounds_size(box).y > bounds_size(box).x;
}

void cuts_sort(struct cut_item *items, size_t count, bool along_y)
{
    qsort_r(items, count, sizeof *items, compare_items, &along_y);
}

void cuts_turn(struct cut_item *items, size_t count, double angle)
{
    const double cosine = cos(angle), sine = sin(angle);
    for (size_t i = 0; i < count; i++) {
        const struct point at = items[i].position;
        items[i].position = (struct point){at.x * cosine - at.y * sine, at.x * sine + at.y * cosine};
    }
}

void cuts_reset(struct cuts *cuts)
{
    cuts->nodes.count = 0;
    ARRAY_PUSH(cuts->nodes) =
        (struct cut_node){.region = {{-INFINITY, -INFINITY}, {INFINITY, INFINITY}}, .label = DVE_NONE};
}

/* Cuts the task's node after `below` items, and returns its lower child. */
static uint32_t cut_once(struct cuts *cuts, const struct task *task, size_t below)
{
    const bool along_y = cuts_is_tall(task->items, task->count);
    cuts_sort(task->items, task->count, along_y);

    struct cut_node *node = &cuts->nodes.items[task->node];
    const double middle = (coordinate(task->items[below - 1].position, along_y) +
                           coordinate(task->items[below].position, along_y)) /
                          2;
    node->along_y = along_y;
    node->at =
        fmin(fmax(middle, coordinate(node->region.min, along_y)), coordinate(node->region.max, along_y));
    node->low = (uint32_t)cuts->nodes.count;
    struct cut_node low = {.region = node->region}, high = low;
    *(along_y ? &low.region.max.y : &low.region.max.x) = node->at;
    *(along_y ? &high.region.min.y : &high.region.min.x) = node->at;
    ARRAY_PUSH(cuts->nodes) = low;
    ARRAY_PUSH(cuts->nodes) = high;
    return (uint32_t)cuts->nodes.count - 2;
}

void cuts_split(struct cuts *cuts, uint32_t leaf, struct cut_item *items, size_t count,
                const uint32_t *labels, uint32_t parts)
{
    assert(parts == 1 || (parts > 1 && count >= parts));
    struct task tasks[34] = {{leaf, 0, parts, items, count}}; /* `parts` halves at each level */
    for (size_t pending = 1; pending;) {
        const struct task task = tasks[--pending];
        if (task.parts == 1) {
            cuts->nodes.items[task.node].label = labels ? labels[task.first_part] : task.first_part;
            for (size_t i = 0; i < task.count; i++)
                task.items[i].leaf = task.node;
            continue;
        }
        const uint32_t half = task.parts / 2;
        const size_t below = task.count * half / task.parts;
        const uint32_t low = cut_once(cuts, &task, below);
        tasks[pending++] = (struct task){low + 1, task.first_part + half, task.parts - half,
                                         task.items + below, task.count - below};
        tasks[pending++] = (struct task){low, task.first_part, half, task.items, below};
    }
}

uint32_t cuts_find(const struct cuts *cuts, struct point point)
{
    uint32_t index = 0;
    for (const struct cut_node *node = cuts->nodes.items; node->low; node = &cuts->nodes.items[index])
        index = node->low + (coordinate(point, node->along_y) >= node->at);
    return index;
}

struct cut_item *cuts_items(const struct dve_world *world, const uint32_t *clients, size_t count)
{
    struct cut_item *items = memory_new(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct cut_item){survey_position(world, clients[i]), world->clients[clients[i]].id,
                                     clients[i], 0};
    return items;
}
