#include "wire/qos.h"

#include "wire/checksum.h"

void frame_set_tos(uint8_t *data, const struct frame_marks *marks, uint8_t tos)
{
    uint8_t *ip = data + marks->content_at;
    uint16_t old_word = load_be16(ip);
    if (marks->ip_version == 6) {
        store_be16(ip, (uint16_t)((old_word & 0xf00f) | tos << 4));
        return;
    }
    /* RFC 1624, equation 3. */
    ip[1] = tos;
    uint32_t sum = (uint16_t)~load_be16(ip + IPV4_CHECKSUM_AT) + (uint32_t)(uint16_t)~old_word;
    store_be16(ip + IPV4_CHECKSUM_AT, checksum_finish(sum + load_be16(ip)));
}
