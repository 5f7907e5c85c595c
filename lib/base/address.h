/* Ethernet and IP addresses, and their text. */
#pragma once

#include "base/common.h"
#include "base/format.h"

struct mac_address {
    uint8_t bytes[6];
};

struct ip_address {
    uint8_t version; /* 4 or 6; 0 for no address */
    uint8_t prefix_bits;
    uint8_t bytes[16];
};

/* These return NULL, or what is wrong with the text. */
const char *address_parse_mac(const char *text, struct mac_address *mac);
const char *address_parse_ip(const char *text, struct ip_address *ip);

struct formatted address_format_mac(const struct mac_address *mac);
struct formatted address_format_ip(const struct ip_address *ip);

static inline size_t address_ip_bytes(unsigned version)
{
    return version == 6 ? 16 : 4;
}

/* No address equals anything. Prefix lengths are not compared. */
bool address_ip_equal(const struct ip_address *a, const struct ip_address *b);
bool address_ip_within(const struct ip_address *address, const struct ip_address *prefix);
