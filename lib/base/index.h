/* Finds records by a key that is their first member. All zeros is an empty index. */
#pragma once

#include "base/common.h"

#include <string.h>

struct index {
    struct index_slot {
        uint64_t hash;
        void *record;
    } * slots;
    size_t capacity, count;
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product =
        (unsigned __int128)(hash ^ word ^ UINT64_C(0x243f6a8885a308d3)) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A key is whole words, with no padding. They are mixed side by side, and not in a chain. */
static inline uint64_t hash_of(const void *key, size_t key_bytes)
{
    uint64_t hash = 0, word;
#pragma GCC unroll 8
    for (size_t at = 0; at < key_bytes; at += sizeof(word)) {
        memcpy(&word, (const char *)key + at, sizeof(word));
        hash += hash_mix(at * UINT64_C(0x13198a2e03707345), word);
    }
    return hash;
}

static inline void *index_find(const struct index *index, const void *key, size_t key_bytes)
{
    uint64_t hash = hash_of(key, key_bytes);
    for (size_t at = hash; index->count > 0; at++) {
        const struct index_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->record || (slot->hash == hash && memcmp(slot->record, key, key_bytes) == 0))
            return slot->record;
    }
    return NULL;
}

static inline void index_prefetch(const struct index *index, uint64_t hash)
{
    if (index->count > 0)
        __builtin_prefetch(&index->slots[hash & (index->capacity - 1)]);
}

/* Nearly always the record whose key has this hash. It does not wait for the record's memory. */
static inline void *index_guess(const struct index *index, uint64_t hash)
{
    for (size_t at = hash; index->count > 0; at++) {
        const struct index_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (slot->hash == hash || !slot->record)
            return slot->record;
    }
    return NULL;
}

/* The record stays the caller's. False without memory. */
bool index_add(struct index *index, void *record, size_t key_bytes);
void index_free(struct index *index);
