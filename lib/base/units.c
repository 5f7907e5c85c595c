#include "base/units.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MOST_DIGITS 24

static const char NOT_A_NUMBER[] = "is not a number";
static const char TOO_LARGE[] = "is too large";

/* digits * 10^exponent, and the text after it. */
struct number {
    __int128 digits;
    int exponent;
    bool negative;
    bool has_comma;
    char unit[32];
};

struct unit {
    const char *name;
    int64_t factor;
};

/* Word processors put no-break spaces between a number and its unit. */
static const char *skip_spaces(const char *text)
{
    for (;;) {
        if (*text == ' ' || *text == '\t')
            text++;
        else if (strncmp(text, "\u00a0", 2) == 0)
            text += 2;
        else if (strncmp(text, "\u202f", 3) == 0)
            text += 3;
        else
            return text;
    }
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool starts_digit_group(const char *text)
{
    return *text && strchr(",_' ", *text) && strspn(text + 1, "0123456789") == 3;
}

static const char *scan_digits(const char **cursor, struct number *number)
{
    const char *text = *cursor;
    int digit_count = 0;
    bool in_fraction = false;
    for (;; text++) {
        if (is_digit(*text)) {
            if (++digit_count > MOST_DIGITS)
                return "has too many digits";
            number->digits = number->digits * 10 + (*text - '0');
            number->exponent -= in_fraction;
        } else if (*text == '.' && !in_fraction) {
            in_fraction = true;
        } else if (digit_count > 0 && !in_fraction && starts_digit_group(text)) {
            number->has_comma |= *text == ',';
        } else {
            break;
        }
    }
    if (digit_count == 0)
        return NOT_A_NUMBER;
    if (*text == ',' && is_digit(text[1]))
        return "has a decimal comma: write a point";
    *cursor = text;
    return NULL;
}

static const char *scan_exponent(const char **cursor, struct number *number)
{
    const char *text = *cursor;
    if (tolower((unsigned char)*text) != 'e' || !is_digit(text[1 + !!strspn(text + 1, "+-")]))
        return NULL;
    char *end;
    long exponent = strtol(text + 1, &end, 10);
    if (exponent > MOST_DIGITS || exponent < -MOST_DIGITS)
        return "has too large an exponent";
    number->exponent += (int)exponent;
    *cursor = end;
    return NULL;
}

static const char *scan_number(const char *text, struct number *number)
{
    *number = (struct number){0};
    text = skip_spaces(text);
    number->negative = *text == '-';
    text += *text == '-' || *text == '+';

    if (strncasecmp(text, "0x", 2) == 0 && isxdigit((unsigned char)text[2])) {
        char *end;
        number->digits = strtoull(text, &end, 16);
        text = end;
    } else {
        const char *problem = scan_digits(&text, number);
        if (problem || (problem = scan_exponent(&text, number)))
            return problem;
    }

    text_copy(number->unit, sizeof(number->unit), skip_spaces(text));
    for (char *rest = number->unit; *rest; rest++)
        if (*skip_spaces(rest) == '\0')
            *rest = '\0';
    if (number->has_comma && number->unit[0] && !strchr("bBfF", number->unit[0]))
        return "has a comma that may be a decimal comma: write a point, or leave it out";
    return NULL;
}

/* Rounds to the nearest whole number, unless `must_be_whole`. */
static const char *apply_factor(const struct number *number, int64_t factor, bool must_be_whole,
                                int64_t *value)
{
    __int128 product;
    if (__builtin_mul_overflow(number->digits, (__int128)factor, &product))
        return TOO_LARGE;
    for (int i = 0; i < number->exponent; i++)
        if (__builtin_mul_overflow(product, 10, &product))
            return TOO_LARGE;

    __int128 divisor = 1;
    for (int i = 0; i > number->exponent && i > -36; i--)
        divisor *= 10;
    __int128 rest = product % divisor;
    if (must_be_whole && rest != 0)
        return "is not a whole number";
    product = product / divisor + (rest * 2 >= divisor);
    if (product > INT64_MAX)
        return TOO_LARGE;
    *value = (int64_t)(number->negative ? -product : product);
    return NULL;
}

/* Returns 0 for a unit that the table, which ends with a NULL name, does not hold. */
static int64_t factor_of(const struct unit *units, const char *name)
{
    for (; units->name; units++)
        if (strcasecmp(units->name, name) == 0)
            return units->factor;
    return 0;
}

static const char *convert(const struct number *number, const struct unit *units, int64_t *value)
{
    int64_t factor = factor_of(units, number->unit);
    if (factor != 0)
        return apply_factor(number, factor, factor == 1, value);
    if (number->unit[0] != '\0')
        return "has an unknown unit";
    *value = 0;
    return number->digits == 0 ? NULL : "has no unit";
}

static const char *parse(const char *text, const struct unit *units, int64_t *value)
{
    struct number number;
    const char *problem = scan_number(text, &number);
    return problem ? problem : convert(&number, units, value);
}

const char *units_parse_count(const char *text, int64_t *count)
{
    static const struct unit units[] = {{"", 1}, {0}};
    return parse(text, units, count);
}

const char *units_parse_frames(const char *text, int64_t *frames)
{
    static const struct unit units[] = {{"", 1}, {"frame", 1}, {"frames", 1}, {"packets", 1}, {0}};
    return parse(text, units, frames);
}

const char *units_parse_weight(const char *text, int64_t *weight)
{
    static const struct unit units[] = {{"", 1}, {"%", 1}, {0}};
    return parse(text, units, weight);
}

const char *units_parse_decimal(const char *text, int64_t *millionths)
{
    static const struct unit units[] = {{"", MEGA}, {"%", MEGA}, {0}};
    return parse(text, units, millionths);
}

const char *units_parse_size(const char *text, int64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},      {"B", 1},     {"byte", 1},  {"bytes", 1}, {"KB", 1000}, {"MB", MEGA},
        {"GB", GIGA}, {"K", KIB},   {"M", MIB},   {"G", GIB},   {"Ki", KIB},  {"Mi", MIB},
        {"Gi", GIB},  {"KiB", KIB}, {"MiB", MIB}, {"GiB", GIB}, {0},
    };
    return parse(text, units, bytes);
}

const char *units_parse_time(const char *text, int64_t *ns)
{
    static const struct unit units[] = {
        {"ns", 1},
        {"nsec", 1},
        {"us", NS_PER_US},
        {"usec", NS_PER_US},
        {"\u00b5s", NS_PER_US}, /* the micro sign */
        {"\u03bcs", NS_PER_US}, /* the Greek letter */
        {"microseconds", NS_PER_US},
        {"ms", NS_PER_MS},
        {"msec", NS_PER_MS},
        {"milliseconds", NS_PER_MS},
        {"s", NS_PER_SECOND},
        {"sec", NS_PER_SECOND},
        {"second", NS_PER_SECOND},
        {"seconds", NS_PER_SECOND},
        {"min", 60 * NS_PER_SECOND},
        {"minute", 60 * NS_PER_SECOND},
        {"minutes", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND},
        {"hour", 3600 * NS_PER_SECOND},
        {"hours", 3600 * NS_PER_SECOND},
        {0},
    };
    return parse(text, units, ns);
}

const char *units_parse_length(const char *text, int64_t *mm)
{
    static const struct unit units[] = {{"cm", 10}, {"m", 1000}, {"km", MEGA}, {0}};
    return parse(text, units, mm);
}

const char *units_parse_percent(const char *text, int64_t *ppb)
{
    static const struct unit units[] = {{"%", PPB_WHOLE / 100}, {0}};
    struct number number;
    const char *problem = scan_number(text, &number);
    if (!problem && number.unit[0] == '\0' && number.digits != 0)
        return "has no % sign";
    return problem ? problem : convert(&number, units, ppb);
}

static const char *convert_rate(const struct number *number, struct rate *rate)
{
    static const struct unit prefixes[] = {
        {"k", 1000}, {"M", MEGA}, {"G", GIGA}, {"T", 1000 * GIGA}, {0}};
    static const struct unit bits[] = {{"bps", 1}, {"b/s", 1}, {"bit/s", 1}, {"bits/s", 1},
                                       {"b", 1},   {"bit", 1}, {"bE", 1},    {"E", 1},
                                       {"", 1},    {0}};
    static const struct unit frames[] = {{"pps", 1}, {"fps", 1}, {"p/s", 1}, {0}};

    if (strcmp(number->unit, "%") == 0) {
        rate->kind = RATE_SHARE;
        return apply_factor(number, PPB_WHOLE / 100, false, &rate->value);
    }
    if (number->unit[0] == '\0')
        return "has no unit";

    int64_t factor = factor_of(prefixes, (char[]){number->unit[0], '\0'});
    if (factor_of(frames, number->unit))
        factor = 0;
    const char *base = number->unit + (factor != 0);
    if (strcmp(base, "B/s") == 0 || strcmp(base, "Bps") == 0)
        return "may mean bytes or bits: give bits, with a small b";
    if (!factor_of(bits, base) && !factor_of(frames, base))
        return "has an unknown unit";
    rate->kind = factor_of(frames, base) ? RATE_FRAMES : RATE_BITS;
    return apply_factor(number, factor ? factor : 1, factor == 0, &rate->value);
}

const char *units_parse_rate(const char *text, struct rate *rate)
{
    if (text_same_word(text, "max")) {
        *rate = (struct rate){.kind = RATE_UNPACED};
        return NULL;
    }
    struct number number;
    const char *problem = scan_number(text, &number);
    return problem ? problem : convert_rate(&number, rate);
}

const char *units_parse_speed(const char *text, int64_t *bps)
{
    struct rate rate;
    const char *problem = units_parse_rate(text, &rate);
    if (problem)
        return problem;
    *bps = rate.value;
    return rate.kind == RATE_BITS ? NULL : "is not in bits per second";
}

const char *units_parse_dscp(const char *text, int64_t *dscp)
{
    /* RFC 2474, 2597, 3246, 5865 and 8622. */
    static const struct unit names[] = {
        {"CS0", 0},   {"CS1", 8},   {"CS2", 16},  {"CS3", 24},  {"CS4", 32},
        {"CS5", 40},  {"CS6", 48},  {"CS7", 56},  {"AF11", 10}, {"AF12", 12},
        {"AF13", 14}, {"AF21", 18}, {"AF22", 20}, {"AF23", 22}, {"AF31", 26},
        {"AF32", 28}, {"AF33", 30}, {"AF41", 34}, {"AF42", 36}, {"AF43", 38},
        {"EF", 46},   {"VA", 44},   {"LE", 1},    {"BE", 0},    {"DF", 0},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_same_word(text, names[i].name)) {
            *dscp = names[i].factor;
            return NULL;
        }
    }
    return units_parse_count(text, dscp) ? "is not a DSCP" : NULL;
}
