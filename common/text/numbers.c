#include "common/text/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C library is exact, but with it `dve import` takes 3 times as long and `dve gen` 7 times. Everyday
 * magnitudes fit 128-bit integer arithmetic, which is exact too; the rest go to the library. */

enum {
    MOST_DIGITS = 19, /* that always fit 64 bits */
    MOST_FIVES = 27,
    SECOND_DIGITS = 9,
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
};

static const uint64_t POWERS_OF_FIVE[MOST_FIVES + 1] = {1,
                                                        5,
                                                        25,
                                                        125,
                                                        625,
                                                        3125,
                                                        15625,
                                                        78125,
                                                        390625,
                                                        1953125,
                                                        9765625,
                                                        48828125,
                                                        244140625,
                                                        1220703125,
                                                        6103515625,
                                                        30517578125,
                                                        152587890625,
                                                        762939453125,
                                                        3814697265625,
                                                        19073486328125,
                                                        95367431640625,
                                                        476837158203125,
                                                        2384185791015625,
                                                        11920928955078125,
                                                        59604644775390625,
                                                        298023223876953125,
                                                        1490116119384765625,
                                                        7450580596923828125};

/* digits x 10^exponent, and a little more if `cut`. */
struct decimal {
    uint64_t digits;
    int64_t exponent;
    bool negative, cut;
    bool rounds_up; /* the first digit cut off was 5 or more */
};

union double_bits {
    double value;
    uint64_t bits;
};

static uint64_t power_of_ten(int64_t exponent)
{
    return POWERS_OF_FIVE[exponent] << exponent;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static const char *scan_digits(const char *at, struct decimal *decimal)
{
    uint64_t digits = decimal->digits;
    for (; is_digit(*at) && digits < power_of_ten(MOST_DIGITS - 1); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    decimal->digits = digits;
    for (; is_digit(*at); at++) {
        decimal->rounds_up |= !decimal->cut && *at >= '5';
        decimal->cut = true;
        decimal->exponent++;
    }
    return at;
}

/* An "e" that no digits follow is not part of the number. */
static const char *scan_exponent(const char *text, struct decimal *decimal)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *at = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*at))
        return text;
    int64_t exponent = 0;
    for (; is_digit(*at); at++)
        if (exponent < INT32_MAX)
            exponent = exponent * 10 + (*at - '0');
    decimal->exponent += text[1] == '-' ? -exponent : exponent;
    return at;
}

static const char *scan_decimal(const char *text, struct decimal *decimal)
{
    *decimal = (struct decimal){.negative = *text == '-'};
    text += *text == '-' || *text == '+';
    if (!is_digit(text[*text == '.']))
        return NULL;
    const char *at = scan_digits(text, decimal);
    if (*at == '.') {
        const char *fraction = at + 1;
        at = scan_digits(fraction, decimal);
        decimal->exponent -= at - fraction;
    }
    return scan_exponent(at, decimal);
}

static double divide_by_power_of_ten(uint64_t digits, int places)
{
    const int digits_shift = __builtin_clzll(digits), fives_shift = __builtin_clzll(POWERS_OF_FIVE[places]);
    const __uint128_t dividend = (__uint128_t)(digits << digits_shift) << 62;
    const uint64_t divisor = POWERS_OF_FIVE[places] << fives_shift;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    /* The quotient has bits to spare: the lowest tells a true tie from one with a remainder. */
    const int64_t marked = (int64_t)(quotient | ((__uint128_t)quotient * divisor != dividend));
    const int exponent = fives_shift - digits_shift - 62 - places;
    const union double_bits scale = {.bits = (uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS};
    return (double)marked * scale.value;
}

const char *number_scan(const char *text, double *value)
{
    struct decimal decimal;
    const char *end = scan_decimal(text, &decimal);
    if (!end)
        return NULL;
    if (decimal.digits && (decimal.cut || decimal.exponent > 0 || decimal.exponent < -MOST_FIVES)) {
        *value = strtod(text, NULL);
        return isfinite(*value) ? end : NULL;
    }
    const double size = decimal.digits ? divide_by_power_of_ten(decimal.digits, (int)-decimal.exponent) : 0;
    *value = decimal.negative ? -size : size;
    return end;
}

const char *unsigned_scan(const char *text, uint64_t *value)
{
    if (!is_digit(*text))
        return NULL;
    uint64_t sum = 0;
    for (; is_digit(*text); text++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *text - '0', &sum))
            return NULL;
    *value = sum;
    return text;
}

const char *seconds_scan(const char *text, nanos *time)
{
    struct decimal decimal;
    const char *end = scan_decimal(text, &decimal);
    if (!end)
        return NULL;
    const int64_t shift = decimal.exponent + SECOND_DIGITS;
    __uint128_t size = 0;
    if (shift >= 0) {
        size = (__uint128_t)decimal.digits * power_of_ten(shift < MOST_DIGITS ? shift : MOST_DIGITS);
        size += decimal.rounds_up;
    } else if (shift >= -MOST_DIGITS) {
        size = ((__uint128_t)decimal.digits + power_of_ten(-shift) / 2) / power_of_ten(-shift);
    }
    if (size > TIME_LIMIT)
        return NULL;
    *time = decimal.negative ? -(nanos)size : (nanos)size;
    return end;
}

bool number_parse(const char *text, double *value)
{
    const char *end = number_scan(text, value);
    return end && !*end;
}

bool unsigned_parse(const char *text, uint64_t *value)
{
    const char *end = unsigned_scan(text, value);
    return end && !*end;
}

bool seconds_parse(const char *text, nanos *time)
{
    const char *end = seconds_scan(text, time);
    return end && !*end;
}

/* Writes digits / 10^places, without trailing zeros. */
static char *write_fixed(char *out, bool negative, uint64_t digits, int places)
{
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char text[NUMBER_TEXT_SIZE];
    char *const end = text + sizeof text;
    char *at = end;
    for (int place = 0; place < places; place++, digits /= 10)
        *--at = (char)('0' + digits % 10);
    if (places)
        *--at = '.';
    do
        *--at = (char)('0' + digits % 10);
    while (digits /= 10);
    if (negative)
        *--at = '-';
    out = mempcpy(out, at, (size_t)(end - at));
    *out = '\0';
    return out;
}

static char *write_by_trial(char *out, double value)
{
    int length = 0;
    for (int precision = 15; precision <= 17; precision++) {
        length = snprintf(out, NUMBER_TEXT_SIZE, "%.*g", precision, value);
        if (strtod(out, NULL) == value)
            break;
    }
    return out + length;
}

/* Scales the value and the midpoints to its two neighbours to 18 or 19 digits, then drops digits for as long
 * as a whole number is left between the midpoints. */
char *number_write(char *out, double value)
{
    if (value == 0)
        return write_fixed(out, signbit(value), 0, 0);
    if (!(fabs(value) >= 1e-9 && fabs(value) < 1e15))
        return write_by_trial(out, value);
    const uint64_t bits = (union double_bits){.value = fabs(value)}.bits, one = (uint64_t)1 << FRACTION_BITS;
    const int magnitude = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
    const uint64_t quarters = 4 * (one | (bits & (one - 1)));
    int places = 17 - (int)floor(magnitude * (M_LN2 / M_LN10));
    const __uint128_t fives = POWERS_OF_FIVE[places];
    const int shift = FRACTION_BITS + 2 - magnitude - places;
    uint64_t low = (uint64_t)((quarters - (quarters == 4 * one ? 1 : 2)) * fives >> shift);
    uint64_t high = (uint64_t)((quarters + 2) * fives >> shift);
    uint64_t digits = (uint64_t)(quarters * fives >> shift), dropped = 0;
    for (; places && low / 10 < high / 10; places--) {
        dropped = digits % 10;
        low /= 10;
        high /= 10;
        digits /= 10;
    }
    return write_fixed(out, value < 0, digits + (digits == low || dropped >= 5), places);
}

char *unsigned_write(char *out, uint64_t value)
{
    return write_fixed(out, false, value, 0);
}

char *seconds_write(char *out, nanos time)
{
    return write_fixed(out, time < 0, time < 0 ? -(uint64_t)time : (uint64_t)time, SECOND_DIGITS);
}

struct number_text number_text(double value)
{
    struct number_text written;
    number_write(written.text, value);
    return written;
}

struct number_text seconds_text(nanos time)
{
    struct number_text written;
    seconds_write(written.text, time);
    return written;
}
