/* The Internet checksum (RFC 1071). */
#pragma once

#include "wire/bytes.h"

static inline uint32_t checksum_add(uint32_t sum, const uint8_t *data, size_t length)
{
    for (size_t i = 0; i + 1 < length; i += 2)
        sum += load_be16(data + i);
    return length % 2 ? sum + ((uint32_t)data[length - 1] << 8) : sum;
}

static inline uint16_t checksum_finish(uint32_t sum)
{
    sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t) ~(sum + (sum >> 16));
}
