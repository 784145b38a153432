#include "bench/offline/import/ids.h"

#include <math.h>

#include "common/base/order.h"
#include "common/text/cells.h"
#include "common/text/numbers.h"

enum {
    ID_LENGTH_LIMIT = 255,
};

/* Spreadsheets show whole numbers from here on with an exponent, and save only the digits that they show. */
#define SHORTENED_FROM 1e11
#define EXACT_BELOW 0x1p53

struct ranked {
    long double value; /* holds any 64-bit id exactly */
    const char *key;
    uint32_t index;
};

void ids_init(struct ids *ids)
{
    *ids =
        (struct ids){.indexes = g_hash_table_new(g_str_hash, g_str_equal), .texts = g_string_chunk_new(4096)};
}

void ids_free(struct ids *ids)
{
    free(ids->entries.items);
    g_hash_table_unref(ids->indexes);
    g_string_chunk_free(ids->texts);
}

/* "1.10" and "1.1" stay apart, as do "007" and "7": some tools number their vehicles so. */
static char *key_of(const char *id, struct error *error)
{
    double value;
    const char *point = strchr(id, '.'), *exponent = strpbrk(id, "eE");
    if (point && exponent && number_parse(id, &value) && value == floor(value)) {
        const double size = fabs(value);
        if (size < SHORTENED_FROM || (size < EXACT_BELOW && (double)(exponent - point) > log10(size)))
            return g_strdup_printf("%.0f", value);
        error_set(error, STATUS_BAD_INPUT,
                  "the id '%s' has lost digits, so clients cannot be told apart; save the column as text",
                  id);
        return NULL;
    }
    char *composed = g_utf8_validate(id, -1, NULL) ? g_utf8_normalize(id, -1, G_NORMALIZE_NFC) : NULL;
    char *key = composed ? composed : g_strdup(id);
    key[cell_whole_length(key)] = '\0';
    return key;
}

static bool look_up(const struct ids *ids, const char *text, uint32_t *index)
{
    *index = GPOINTER_TO_UINT(g_hash_table_lookup(ids->indexes, text)) - 1;
    return *index != NO_CLIENT;
}

static const char *remember(struct ids *ids, const char *text, uint32_t index)
{
    char *kept = g_string_chunk_insert(ids->texts, text);
    g_hash_table_insert(ids->indexes, kept, GUINT_TO_POINTER(index + 1));
    return kept;
}

bool ids_find(struct ids *ids, const char *id, uint32_t *index, struct error *error)
{
    if (look_up(ids, id, index))
        return true;
    if (strlen(id) > ID_LENGTH_LIMIT)
        return error_input(error, "the id is longer than the limit of %d bytes", ID_LENGTH_LIMIT);
    g_autofree char *key = ids->exact ? g_strdup(id) : key_of(id, error);
    if (!key)
        return false;
    if (look_up(ids, key, index)) {
        remember(ids, id, *index);
        return true;
    }
    *index = (uint32_t)ids->entries.count;
    const char *name = remember(ids, id, *index);
    ARRAY_PUSH(ids->entries) =
        (struct id_entry){.name = name, .key = strcmp(key, id) ? remember(ids, key, *index) : name};
    return true;
}

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    return ORDER(a->value, b->value) ?: strcmp(a->key, b->key);
}

uint32_t *ids_sort(struct ids *ids)
{
    const size_t total = ids->entries.count;
    struct id_entry *entries = ids->entries.items;
    uint32_t *numbers = memory_new(total, sizeof *numbers);
    struct ranked *ranks = memory_new(total, sizeof *ranks);
    size_t count = 0;
    bool numeric = true;
    for (uint32_t i = 0; i < total; i++) {
        double value;
        numbers[i] = NO_CLIENT;
        if (!entries[i].placed)
            continue;
        numeric = numeric && number_parse(entries[i].key, &value);
        ranks[count++] = (struct ranked){.key = entries[i].key, .index = i};
    }
    for (size_t i = 0; numeric && i < count; i++)
        ranks[i].value = strtold(ranks[i].key, NULL);
    qsort(ranks, count, sizeof *ranks, compare_ranked);

    ids->entries = (__typeof__(ids->entries)){0};
    for (uint32_t i = 0; i < count; i++) {
        numbers[ranks[i].index] = i;
        ARRAY_PUSH(ids->entries) = entries[ranks[i].index];
    }
    free(entries);
    free(ranks);
    return numbers;
}

static char *fold(const char *key)
{
    if (!g_utf8_validate(key, -1, NULL))
        return g_strdup(key);
    g_autofree char *normal = g_utf8_normalize(key, -1, G_NORMALIZE_NFKC);
    char *folded = g_utf8_casefold(normal, -1);
    for (size_t length = strlen(folded); length && strchr(".,;:", folded[length - 1]);)
        folded[--length] = '\0';
    const size_t zeros = strspn(folded, "0");
    return memmove(folded, folded + zeros, strlen(folded + zeros) + 1);
}

bool ids_find_lookalikes(const struct ids *ids, const char **first, const char **second)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < ids->entries.count; i++) {
        char *folded = fold(ids->entries.items[i].key);
        *first = g_hash_table_lookup(seen, folded);
        *second = ids->entries.items[i].name;
        g_hash_table_insert(seen, folded, (char *)*second);
        if (*first)
            return true;
    }
    return false;
}
