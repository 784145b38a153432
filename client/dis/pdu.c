#include "client/dis/pdu.h"

#define HOUR (3600 * SECOND)
#define TIMESTAMP_STEP ((double)HOUR / 0x1p31)

/* Offsets. Numbers are big-endian. */
enum {
    AT_VERSION = 0,
    AT_EXERCISE = 1,
    AT_TYPE = 2,
    AT_FAMILY = 3,
    AT_TIMESTAMP = 4,
    AT_LENGTH = 8,
    HEADER_SIZE = 12,
    AT_ID = 12,
    AT_FORCE = 18,
    AT_PARAMETER_COUNT = 19,
    AT_ENTITY_TYPE = 20,
    AT_ALTERNATIVE_TYPE = 28,
    AT_VELOCITY = 36,
    AT_LOCATION = 48,
    AT_ORIENTATION = 72,
    AT_APPEARANCE = 84,
    AT_RECKONING = 88,
    AT_CHARACTER_SET = 128,
    AT_MARKING = 129,
};

enum {
    TYPE_ENTITY_STATE = 1,
    FAMILY_ENTITY_INFORMATION = 1,
    FORCE_NEUTRAL = 3,
    KIND_LIFE_FORM = 3,
    DOMAIN_LAND = 1,
    CHARACTER_SET_ASCII = 1,
    APPEARANCE_FROZEN = 1 << 21,
    APPEARANCE_DEACTIVATED = 1 << 23,
    /* Algorithms 0 and 1 do not move; from the first here to the last, the velocity is in the body's axes. */
    RECKONING_LINEAR = 2,
    RECKONING_FIRST_IN_BODY_AXES = 6,
    RECKONING_LAST = 9,
    PARAMETER_SIZE = 16,
    BUNDLE_ALIGNMENT = 8,
};

static uint16_t load_field16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static struct vector load_floats(const uint8_t *at)
{
    return (struct vector){load_f32(at), load_f32(at + 4), load_f32(at + 8)};
}

static void read_entity_state(const uint8_t *pdu, struct entity_state *state)
{
    const struct vector angles = load_floats(pdu + AT_ORIENTATION);
    const uint32_t appearance = load_u32(pdu + AT_APPEARANCE);
    const uint8_t algorithm = pdu[AT_RECKONING] <= RECKONING_LAST ? pdu[AT_RECKONING] : 0;
    *state = (struct entity_state){
        .version = pdu[AT_VERSION],
        .exercise = pdu[AT_EXERCISE],
        .id = {load_field16(pdu + AT_ID), load_field16(pdu + AT_ID + 2), load_field16(pdu + AT_ID + 4)},
        .past_hour = llround((load_u32(pdu + AT_TIMESTAMP) >> 1) * TIMESTAMP_STEP),
        .location = {load_f64(pdu + AT_LOCATION), load_f64(pdu + AT_LOCATION + 8),
                     load_f64(pdu + AT_LOCATION + 16)},
        .velocity = load_floats(pdu + AT_VELOCITY),
        .orientation = {angles.x, angles.y, angles.z},
        .deactivated = appearance & APPEARANCE_DEACTIVATED,
        .reckoned = algorithm >= RECKONING_LINEAR && !(appearance & APPEARANCE_FROZEN),
    };
    if (algorithm >= RECKONING_FIRST_IN_BODY_AXES)
        state->velocity = vector_from_body(state->orientation, state->velocity);
    memcpy(state->marking, pdu + AT_MARKING, MARKING_SIZE);
}

/* Version 7 pads each PDU of a bundle to 64 bits, and no PDU begins with a zero. */
static void pass_over(struct bytes *datagram, size_t length)
{
    while (length % BUNDLE_ALIGNMENT && length < datagram->size && !datagram->data[length])
        length++;
    *datagram = (struct bytes){datagram->data + length, datagram->size - length};
}

enum pdu_kind pdu_read(struct bytes *datagram, struct entity_state *state)
{
    const uint8_t *pdu = datagram->data;
    const bool has_header = datagram->size >= HEADER_SIZE;
    const bool is_ours =
        has_header && pdu[AT_VERSION] >= 5 && pdu[AT_VERSION] <= 7 && pdu[AT_TYPE] == TYPE_ENTITY_STATE;
    size_t length = has_header ? load_field16(pdu + AT_LENGTH) : 0, needed = HEADER_SIZE;
    if (is_ours) {
        const size_t parameters = datagram->size > AT_PARAMETER_COUNT ? pdu[AT_PARAMETER_COUNT] : 0;
        needed = ENTITY_STATE_SIZE + parameters * PARAMETER_SIZE;
        length = length ? length : needed; /* open-dis for JavaScript leaves it 0 */
    }
    if (length < needed || length > datagram->size) {
        pass_over(datagram, datagram->size);
        return PDU_BROKEN;
    }
    pass_over(datagram, length);
    if (is_ours)
        read_entity_state(pdu, state);
    return is_ours ? PDU_ENTITY_STATE : PDU_OTHER;
}

static void store(uint8_t *at, uint64_t bits, size_t size)
{
    bits = htobe64(bits);
    memcpy(at, (const uint8_t *)&bits + sizeof bits - size, size);
}

static void store_doubles(uint8_t *at, struct vector vector)
{
    uint64_t bits[3];
    memcpy(bits, (double[]){vector.x, vector.y, vector.z}, sizeof bits);
    for (size_t i = 0; i < 3; i++)
        store(at + i * sizeof *bits, bits[i], sizeof *bits);
}

static void store_floats(uint8_t *at, double x, double y, double z)
{
    uint32_t bits[3];
    memcpy(bits, (float[]){(float)x, (float)y, (float)z}, sizeof bits);
    for (size_t i = 0; i < 3; i++)
        store(at + i * sizeof *bits, bits[i], sizeof *bits);
}

void pdu_write(uint8_t pdu[ENTITY_STATE_SIZE], const struct entity_state *state)
{
    memset(pdu, 0, ENTITY_STATE_SIZE);
    pdu[AT_VERSION] = state->version;
    pdu[AT_EXERCISE] = state->exercise;
    pdu[AT_TYPE] = TYPE_ENTITY_STATE;
    pdu[AT_FAMILY] = FAMILY_ENTITY_INFORMATION;
    /* The lowest bit stays 0: the time is relative, and not UTC. */
    store(pdu + AT_TIMESTAMP, (uint64_t)((double)(state->past_hour % HOUR) / TIMESTAMP_STEP) << 1, 4);
    store(pdu + AT_LENGTH, ENTITY_STATE_SIZE, 2);
    store(pdu + AT_ID, state->id.site, 2);
    store(pdu + AT_ID + 2, state->id.application, 2);
    store(pdu + AT_ID + 4, state->id.entity, 2);
    pdu[AT_FORCE] = FORCE_NEUTRAL;
    pdu[AT_ENTITY_TYPE] = pdu[AT_ALTERNATIVE_TYPE] = KIND_LIFE_FORM;
    pdu[AT_ENTITY_TYPE + 1] = pdu[AT_ALTERNATIVE_TYPE + 1] = DOMAIN_LAND;
    store_floats(pdu + AT_VELOCITY, state->velocity.x, state->velocity.y, state->velocity.z);
    store_doubles(pdu + AT_LOCATION, state->location);
    store_floats(pdu + AT_ORIENTATION, state->orientation.psi, state->orientation.theta,
                 state->orientation.phi);
    store(pdu + AT_APPEARANCE, state->deactivated ? APPEARANCE_DEACTIVATED : 0, 4);
    pdu[AT_RECKONING] = state->reckoned ? RECKONING_LINEAR : 0;
    pdu[AT_CHARACTER_SET] = CHARACTER_SET_ASCII;
    memcpy(pdu + AT_MARKING, state->marking, MARKING_SIZE);
}

bool entity_id_is_valid(struct entity_id id)
{
    return id.site && id.site < UINT16_MAX && id.application && id.application < UINT16_MAX && id.entity &&
           id.entity < UINT16_MAX - 1;
}
