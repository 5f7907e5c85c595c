/* Probes a port, and refuses the arguments that the driver refuses. */
#include "fake.h"

#include <stdlib.h>
#include <string.h>

#define REFUSE(status, ...) (rte_log(RTE_LOG_ERR, RTE_LOGTYPE_PMD, __VA_ARGS__), -(status))

enum { CONNECTX_6_DX = 0x101d, CONNECTX_7 = 0x1021, CONNECTX_8 = 0x1023 };
enum { BLUEFIELD_2 = 0xa2d6, BLUEFIELD_3 = 0xa2dc };

static const char KEYS[] =
    " allow_duplicate_pattern class cmd_fd decap_en delay_drop driver dv_esw_en dv_flow_en"
    " dv_xmeta_en fdb_def_rule_en hp_buf_log_sz l3_vxlan_en lacp_by_user lro_timeout_usec"
    " max_dump_files_num mprq_en mprq_log_stride_num mprq_log_stride_size mprq_max_memcpy_len"
    " mr_ext_memseg_en mr_mempool_reg_en pd_handle reclaim_mem_mode repr_matching_en representor"
    " rx_vec_en rxq_cqe_comp_en rxq_pkt_pad_en rxqs_min_mprq service_core sq_db_nc svc_cycle_time"
    " sys_mem_en tx_db_nc tx_pp tx_skew tx_vec_en txq_inline txq_inline_max txq_inline_min"
    " txq_inline_mpw txq_max_inline_len txq_mpw_en txq_mpw_hdr_dseg_en txqs_max_vec"
    " txqs_min_inline vf_nl_en ";

bool fake_waits_on_time(const struct fake_port *port)
{
    int64_t id = port->is.device_id;
    return id == CONNECTX_7 || id == CONNECTX_8 || id == BLUEFIELD_3;
}

static bool can_pace(const struct fake_port *port)
{
    int64_t id = port->is.device_id;
    return port->is.packet_pacing &&
           (id == CONNECTX_6_DX || id == BLUEFIELD_2 || fake_waits_on_time(port));
}

static int take_argument(struct fake_port *port, char *text)
{
    const char *key = strsep(&text, "=");
    char word[FAKE_TEXT_BYTES];
    snprintf(word, sizeof(word), " %s ", key);
    if (!strstr(KEYS, word) || !text)
        return REFUSE(EINVAL, "mlx5_common: unknown key \"%s\"\n", key);
    int64_t value = strtoll(text, NULL, 0);
    if (strcmp(key, "mprq_en") == 0)
        port->driver.has_mprq = value != 0;
    if (strcmp(key, "tx_pp") != 0)
        return value >= 0 || strcmp(key, "tx_skew") == 0
                   ? 0
                   : REFUSE(EINVAL, "mlx5_net: %s is negative\n", key);
    if (value == 0)
        return REFUSE(EINVAL, "mlx5_net: tx_pp is zero\n");
    port->driver.pacing_ns = value;
    return can_pace(port) ? 0 : REFUSE(ENODEV, "mlx5_net: no packet pacing on this device\n");
}

int fake_probe(const char *devargs)
{
    char copy[8192], *rest = copy;
    snprintf(copy, sizeof(copy), "%s", devargs);
    struct fake_port *port = fake_port_at(strsep(&rest, ","));
    if (!port)
        return REFUSE(ENODEV, "EAL: no bus has the device %s\n", copy);
    if (port->driver.is_probed)
        return -EEXIST;

    int status = 0;
    port->driver = (struct fake_driver){0};
    while (status == 0 && rest)
        status = take_argument(port, strsep(&rest, ","));
    port->driver.is_probed = status == 0;
    fake_log(port, "probe", "\"devargs\": \"%s\", \"status\": %d", devargs, status);
    return status == 0 ? 0 : REFUSE(-status, "EAL: cannot use the device %s\n", copy);
}
