#include "base/address.h"

#include "base/text.h"
#include "base/units.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Vendors group the digits with colons, hyphens or dots. */
const char *address_parse_mac(const char *text, struct mac_address *mac)
{
    char digits[13] = "";
    size_t count = 0;
    for (; *text; text++) {
        if (isxdigit((unsigned char)*text) && count < 12)
            digits[count++] = *text;
        else if (!strchr(":-.", *text))
            break;
    }
    if (*text || count != 12)
        return "is not a MAC address";
    uint64_t value = strtoull(digits, NULL, 16);
    for (size_t i = 0; i < sizeof(mac->bytes); i++)
        mac->bytes[i] = (uint8_t)(value >> (40 - 8 * i));
    return NULL;
}

const char *address_parse_ip(const char *text, struct ip_address *ip)
{
    char host[INET6_ADDRSTRLEN + 8];
    text_copy(host, sizeof(host), text);
    char *slash = strchr(host, '/');
    if (slash)
        *slash = '\0';

    *ip = (struct ip_address){.version = strchr(host, ':') ? 6 : 4};
    if (inet_pton(ip->version == 6 ? AF_INET6 : AF_INET, host, ip->bytes) != 1)
        return "is not an IP address";
    int64_t most_bits = 8 * (int64_t)address_ip_bytes(ip->version);
    int64_t bits = most_bits;
    if (slash && (units_parse_count(slash + 1, &bits) || bits < 0 || bits > most_bits))
        return "has a wrong prefix length";
    ip->prefix_bits = (uint8_t)bits;
    return NULL;
}

struct formatted address_format_mac(const struct mac_address *mac)
{
    struct formatted out = {""};
    for (size_t i = 0; i < sizeof(mac->bytes); i++)
        text_append(out.text, sizeof(out.text), "%s%02x", i ? ":" : "", mac->bytes[i]);
    return out;
}

struct formatted address_format_ip(const struct ip_address *ip)
{
    struct formatted out = {""};
    inet_ntop(ip->version == 6 ? AF_INET6 : AF_INET, ip->bytes, out.text, sizeof(out.text));
    return out;
}

bool address_ip_equal(const struct ip_address *a, const struct ip_address *b)
{
    return a->version && a->version == b->version &&
           memcmp(a->bytes, b->bytes, address_ip_bytes(a->version)) == 0;
}

bool address_ip_within(const struct ip_address *address, const struct ip_address *prefix)
{
    for (unsigned bit = 0; bit < prefix->prefix_bits; bit++)
        if ((address->bytes[bit / 8] ^ prefix->bytes[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return address->version == prefix->version;
}
