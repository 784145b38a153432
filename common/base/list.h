/* A circular doubly linked list whose nodes live inside their items. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A node that is all zero is on no list. */
struct list {
    struct list *next, *previous;
};

static inline void list_init(struct list *head)
{
    head->next = head->previous = head;
}

/* NULL if the list is empty. */
static inline struct list *list_first(const struct list *head)
{
    return head->next == head ? NULL : head->next;
}

static inline void list_remove(struct list *node)
{
    if (!node->next)
        return;
    node->previous->next = node->next;
    node->next->previous = node->previous;
    *node = (struct list){0};
}

/* Takes the node off any list that it was on. */
static inline void list_append(struct list *head, struct list *node)
{
    list_remove(node);
    *node = (struct list){head, head->previous};
    head->previous->next = node;
    head->previous = node;
}
