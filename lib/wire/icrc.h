/* RoCE's invariant CRC: computed in full, or patched for the few bytes that changed. */
#pragma once

#include "wire/icrc_vector.h"

/* The CRC-32 of the eight 0xff bytes that stand in for InfiniBand's local route header. */
#define CRC_OF_ROUTE_HEADER (~UINT32_C(0xdebb20e3))

enum icrc_state { ICRC_OK, ICRC_BAD, ICRC_UNCHECKED };

/* Of a RoCE frame that is held at least up to its ICRC. It is stored least significant first. */
uint32_t icrc_compute(const struct frame *frame);

/* The same CRC-32 of any bytes, as zlib has it. Start with 0. */
uint32_t crc32_continue(uint32_t crc, const uint8_t *data, size_t length);

/*
 * A CRC is linear: XORing a value into one byte XORs a term into the CRC, which depends only on
 * that value and on how many covered bytes follow. A table holds the term for each value.
 */
typedef uint32_t icrc_table[256];

/*
 * Adds to `tables[i]` the terms of the i-th least significant byte of a big-endian field. Tables
 * start as zeros. Adding two fields to the same tables serves a value that is written to both.
 */
void icrc_tables_add_field(icrc_table *tables, uint32_t field_at, uint32_t field_bytes,
                           uint32_t icrc_at);

static inline uint32_t icrc_term(const icrc_table *tables, unsigned field_bytes, uint64_t value)
{
    uint32_t term = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < field_bytes; i++)
        term ^= tables[i][value >> 8 * i & 0xff];
    return term;
}

/* The same for one big-endian word, without tables. Its `shift` is worth keeping. */
uint32_t icrc_shift_of(uint32_t word_at, uint32_t icrc_at);
uint32_t icrc_of_change(uint32_t changed_bits, uint32_t shift);

/* All zeros is a new one. */
struct icrc_checker {
    struct icrc_vector vector;
    struct icrc_rewind {
        uint32_t bytes, factor;
    } rewinds[61];
};

/* For a frame that is checked soon. The CPU goes on by itself through a long one. */
static inline void icrc_prefetch(const uint8_t *data, uint32_t held_bytes)
{
    for (int64_t at = 2 * (int64_t)CACHE_LINE_BYTES; at < min_i64(held_bytes, KIB);
         at += CACHE_LINE_BYTES)
        __builtin_prefetch(data + at);
    __builtin_prefetch(data + held_bytes - ICRC_BYTES);
}

/* A frame that is cut short cannot be checked. */
enum icrc_state icrc_check(struct icrc_checker *checker, const struct frame *frame);

/* The UDP source port that would make a RoCEv2 frame's wrong ICRC right, or -1 if none would. */
int32_t icrc_original_port(struct icrc_checker *checker, const struct frame *frame);
