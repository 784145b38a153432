#include "common/wire/message.h"

#include <msgpack.h>

#include "common/base/memory.h"

enum form {
    FORM_END,
    FORM_U32,
    FORM_SERVER,
    FORM_TIME,
    FORM_REAL,
    FORM_FLAG,
    FORM_BYTES,
    FORM_TEXT,
};

struct field {
    enum form form;
    size_t offset;
};

enum {
    MOST_FIELDS = 7,
};

// clang-format off
#define FIELD(form, member) {FORM_##form, offsetof(struct message, member)}
#define AVATAR FIELD(U32, avatar)
#define EPOCH FIELD(U32, epoch)
#define SERVER FIELD(SERVER, server)
#define PREVIOUS FIELD(SERVER, previous)
#define TIME FIELD(TIME, time)
#define XY FIELD(REAL, position.x), FIELD(REAL, position.y)
#define BYTES FIELD(BYTES, bytes)
#define TEXT FIELD(TEXT, text)
// clang-format on

static const struct field LAYOUTS[RECORD_TYPES][MOST_FIELDS + 1] = {
    [RECORD_ATTACH] = {AVATAR, BYTES, TIME, XY},
    [RECORD_ATTACHED] = {AVATAR, EPOCH},
    [RECORD_DETACH] = {AVATAR, EPOCH, TIME, XY},
    [RECORD_DETACHED] = {AVATAR, EPOCH},

    [RECORD_CLAIM] = {AVATAR, EPOCH, PREVIOUS, TIME, XY, BYTES},
    [RECORD_MARK] = {AVATAR, EPOCH},
    [RECORD_WATCH] = {AVATAR, EPOCH},
    [RECORD_UNWATCH] = {AVATAR},
    [RECORD_GONE] = {AVATAR, EPOCH, FIELD(FLAG, clean)},

    [RECORD_PROBE] = {FIELD(U32, run)},
    [RECORD_ECHO] = {FIELD(U32, run)},

    [RECORD_HELLO] = {FIELD(U32, version), FIELD(U32, role), SERVER, BYTES},
    [RECORD_CHALLENGE] = {FIELD(U32, version), BYTES},
    [RECORD_PROOF] = {BYTES},

    [RECORD_PING] = {TIME},
    [RECORD_PONG] = {TIME, FIELD(TIME, clock)},
    [RECORD_WELCOME] = {FIELD(U32, run), FIELD(U32, id), FIELD(U32, count), TEXT},
    [RECORD_RULES] = {FIELD(U32, rules.transport), FIELD(TIME, rules.move_period), FIELD(REAL, rules.aoi),
                      FIELD(TIME, rules.patience), FIELD(TIME, rules.delay), FIELD(TIME, rules.jitter),
                      FIELD(REAL, rules.loss)},
    [RECORD_START] = {FIELD(TIME, clock)},
    [RECORD_END] = {TIME},
    [RECORD_FAILED] = {TEXT},
    [RECORD_PATH] = {SERVER, FIELD(TIME, path.delay), FIELD(TIME, path.jitter), FIELD(REAL, path.loss),
                     FIELD(REAL, path.loss_burst), FIELD(TIME, path.rate)},

    [RECORD_JOIN] = {AVATAR, TIME, XY},
    [RECORD_ASSIGN] = {AVATAR, EPOCH, SERVER, PREVIOUS, TEXT, BYTES},
    [RECORD_LEAVE] = {AVATAR, TIME},
    [RECORD_REFUSED] = {AVATAR, TEXT},
    [RECORD_SNAPSHOT_RULES] = {FIELD(TIME, rules.snapshot_period), FIELD(REAL, rules.precision),
                               FIELD(TIME, rules.velocity_time)},
    [RECORD_CROWD] = {TEXT},
    [RECORD_LONGEST_PERIOD] = {TIME},

    [RECORD_REGISTER] = {TEXT},
    [RECORD_SERVER_UP] = {SERVER, TEXT},
    [RECORD_SERVER_DOWN] = {SERVER},
    [RECORD_ADOPT] = {AVATAR, EPOCH, PREVIOUS, TIME, BYTES, FIELD(TIME, clock)},
    [RECORD_ADOPTED] = {AVATAR, EPOCH},
    [RECORD_SERVING] = {AVATAR, EPOCH},
    [RECORD_DROP] = {AVATAR, EPOCH, FIELD(FLAG, clean)},
    [RECORD_RELEASED] = {AVATAR, EPOCH, FIELD(FLAG, clean)},
    [RECORD_PEAK] = {FIELD(U32, count)},
    [RECORD_SERVER_EMPTY] = {SERVER},
    [RECORD_DIGESTS] = {TIME, FIELD(FLAG, with_load)},
    [RECORD_POSITION] = {AVATAR, XY, FIELD(U32, count), FIELD(REAL, load)},
    [RECORD_CPU] = {SERVER, FIELD(REAL, load)},
    [RECORD_ASSIGNED] = {FIELD(U32, count)},

    [RECORD_INQUIRY] = {FIELD(U32, role), FIELD(U32, id), SERVER},
    [RECORD_ALIVE] = {FIELD(U32, role), FIELD(U32, id), SERVER, FIELD(U32, count), FIELD(FLAG, clean)},
    [RECORD_CUT] = {SERVER, TIME},

    [RECORD_STRATEGY] = {TEXT},
    [RECORD_PLACE] = {AVATAR, SERVER},
    [RECORD_DECIDE] = {TIME},
    [RECORD_DECIDED] = {TIME},
    [RECORD_SAME_SITE] = {AVATAR, FIELD(U32, id)},
};

static uint32_t field_count(const struct field *layout)
{
    uint32_t count = 0;
    while (layout[count].form != FORM_END)
        count++;
    return count;
}

static double as_real(const msgpack_object *object)
{
    switch (object->type) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return (double)object->via.u64;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return (double)object->via.i64;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return object->via.f64;
    default:
        return NAN;
    }
}

/* UINT64_MAX unless it is a whole number that a time or an id could be. */
static uint64_t as_whole(const msgpack_object *object)
{
    if (object->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return object->via.u64;
    const double real = as_real(object);
    return real >= 0 && real <= (double)WIRE_TIME_LIMIT && real == floor(real) ? (uint64_t)real : UINT64_MAX;
}

static bool read_field(const msgpack_object *object, enum form form, void *member)
{
    switch (form) {
    case FORM_SERVER:
        *(uint32_t *)member = (uint32_t)as_whole(object);
        return object->type == MSGPACK_OBJECT_NIL || as_whole(object) < SERVER_LIMIT;
    case FORM_U32:
        *(uint32_t *)member = (uint32_t)as_whole(object);
        return as_whole(object) <= UINT32_MAX;
    case FORM_TIME:
        *(nanos *)member = (nanos)as_whole(object);
        return as_whole(object) <= WIRE_TIME_LIMIT;
    case FORM_REAL:
        *(double *)member = as_real(object);
        return fabs(as_real(object)) <= COORDINATE_LIMIT;
    case FORM_FLAG:
        *(bool *)member = object->type == MSGPACK_OBJECT_BOOLEAN && object->via.boolean;
        return object->type == MSGPACK_OBJECT_BOOLEAN;
    case FORM_BYTES:
        *(struct bytes *)member = (struct bytes){(const uint8_t *)object->via.bin.ptr, object->via.bin.size};
        return object->type == MSGPACK_OBJECT_BIN;
    default:
        *(struct bytes *)member = (struct bytes){(const uint8_t *)object->via.str.ptr, object->via.str.size};
        return object->type == MSGPACK_OBJECT_STR;
    }
}

bool message_read(struct cursor *cursor, struct record record, struct message *message)
{
    if (record.type >= RECORD_TYPES || record.fields != field_count(LAYOUTS[record.type]))
        return cursor_fail(cursor);
    /* msgpack-c allocates whatever an array declares, so it only sees records known to be flat and whole. */
    for (uint32_t i = 0; i < record.fields; i++)
        cursor_skip_scalar(cursor);
    if (cursor->failed)
        return false;

    *message = (struct message){.type = (enum record_type)record.type};
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    bool valid = msgpack_unpack_next(&unpacked, (const char *)record.start,
                                     (size_t)(cursor->at - record.start), NULL) == MSGPACK_UNPACK_SUCCESS;
    const struct field *layout = LAYOUTS[record.type];
    for (uint32_t i = 0; valid && i < record.fields; i++)
        valid = read_field(&unpacked.data.via.array.ptr[1 + i], layout[i].form,
                           (char *)message + layout[i].offset);
    msgpack_unpacked_destroy(&unpacked);
    return valid ? true : cursor_fail(cursor);
}

size_t message_size_limit(const struct message *message)
{
    return 2 + field_count(LAYOUTS[message->type]) * U64_SIZE + message->bytes.size + message->text.size;
}

static int append(void *end, const char *data, size_t size)
{
    uint8_t **at = end;
    *at = put_raw(*at, (struct bytes){(const uint8_t *)data, size});
    return 0;
}

static void write_field(msgpack_packer *packer, enum form form, const void *member)
{
    const struct bytes *bytes = member;
    if (form == FORM_SERVER && *(const uint32_t *)member == NO_SERVER)
        msgpack_pack_nil(packer);
    else if (form == FORM_SERVER || form == FORM_U32)
        msgpack_pack_uint32(packer, *(const uint32_t *)member);
    else if (form == FORM_TIME)
        msgpack_pack_int64(packer, *(const nanos *)member);
    else if (form == FORM_REAL)
        msgpack_pack_double(packer, *(const double *)member);
    else if (form == FORM_FLAG)
        *(const bool *)member ? msgpack_pack_true(packer) : msgpack_pack_false(packer);
    else if (form == FORM_BYTES)
        msgpack_pack_bin_with_body(packer, bytes->data, bytes->size);
    else
        msgpack_pack_str_with_body(packer, bytes->data, bytes->size);
}

uint8_t *message_put(uint8_t *at, const struct message *message)
{
    const struct field *layout = LAYOUTS[message->type];
    msgpack_packer packer;
    msgpack_packer_init(&packer, &at, append);
    msgpack_pack_array(&packer, 1 + field_count(layout));
    msgpack_pack_uint32(&packer, message->type);
    for (; layout->form != FORM_END; layout++)
        write_field(&packer, layout->form, (const char *)message + layout->offset);
    return at;
}

char *message_text(const struct message *message)
{
    return memory_text(message->text.data, message->text.size);
}
