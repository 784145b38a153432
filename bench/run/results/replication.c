#include "bench/run/results/replication.h"

#include "bench/support/output/fields.h"

void replication_add(json_t *summary, const struct collection *collection, const json_t *views)
{
    (void)collection;
    json_object_set_new(summary, "view", json_pack("O?", field_at(views, "all")));
    for_each_numbered (index, class, field_at(summary, "classes"))
        json_object_set_new(class, "view",
                            json_pack("O?", json_array_get(field_at(views, "classes"), index)));
}
