/* Makes the records of a half, its path and its hosts, when their first frame comes. */
#include "study/study.h"

static const uint8_t IPV4_MAPPED[12] = {[10] = 0xff, [11] = 0xff};

struct ip_address address_of_key(const uint8_t key[16])
{
    struct ip_address address = {.version = memcmp(key, IPV4_MAPPED, sizeof(IPV4_MAPPED)) ? 6 : 4};
    size_t bytes = address_ip_bytes(address.version);
    memcpy(address.bytes, key + sizeof(address.bytes) - bytes, bytes);
    return address;
}

static void *add_record(struct study *study, struct index *index, size_t bytes, const void *key,
                        size_t key_bytes)
{
    void *record = study_allocate(study, bytes);
    if (record && index_add(index, memcpy(record, key, key_bytes), key_bytes))
        return record;
    study->ran_out_of_memory = true;
    return NULL;
}

static struct endpoint *find_endpoint(struct study *study, const uint8_t key[16])
{
    struct endpoint *endpoint = index_find(&study->endpoint_index, key, sizeof(endpoint->key));
    if (endpoint || !(endpoint = add_record(study, &study->endpoint_index, sizeof(*endpoint), key,
                                            sizeof(endpoint->key))))
        return endpoint;
    endpoint->row.address = address_of_key(key);
    endpoint->next = study->endpoints;
    return study->endpoints = endpoint;
}

static struct path *add_path(struct study *study, const struct path_key *key)
{
    struct endpoint *from = find_endpoint(study, key->source);
    struct endpoint *to = find_endpoint(study, key->destination);
    struct path *path =
        from && to ? add_record(study, &study->path_index, sizeof(*path), key, sizeof(*key)) : NULL;
    if (!path)
        return NULL;
    path->from = from;
    path->to = to;
    path->reverse = path;
    path->unpaired_end = &path->unpaired;
    *study->paths_end = path;
    study->paths_end = &path->next;
    return path;
}

static struct path_key path_key_of(const void *source, const void *destination, uint32_t family)
{
    struct path_key key = {.family = family};
    memcpy(key.source, source, sizeof(key.source));
    memcpy(key.destination, destination, sizeof(key.destination));
    return key;
}

/* The path from a host to itself is its own reverse. */
static struct path *find_path(struct study *study, const struct half_key *half)
{
    struct path_key key = path_key_of(half->source, half->destination, half->family);
    struct path *path = index_find(&study->path_index, &key, sizeof(key));
    if (path || !(path = add_path(study, &key)) || path->from == path->to)
        return path;
    key = path_key_of(half->destination, half->source, half->family);
    struct path *reverse = add_path(study, &key);
    if (reverse) {
        reverse->reverse = path;
        path->reverse = reverse;
    }
    return path;
}

NEVER_INLINE struct half *halves_add(struct study *study, const struct half_key *key)
{
    struct path *path = study->half_index.count < MOST_HALVES ? find_path(study, key) : NULL;
    struct half *half =
        path ? add_record(study, &study->half_index, sizeof(*half), key, sizeof(*key)) : NULL;
    if (!half)
        return NULL;
    half->number = (uint32_t)study->half_index.count;
    half->hash = hash_of(key, sizeof(*key));
    half->path = path;
    half->next = path->halves;
    return path->halves = half;
}
