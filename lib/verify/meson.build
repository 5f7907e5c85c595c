sources = files(
    'classes.c', 'cnp_path.c', 'congestion.c', 'coverage.c', 'dcqcn.c', 'dscp_map.c',
    'ecn_curve.c', 'incast.c', 'inquiry.c', 'isolation.c', 'line_rate.c', 'microburst.c',
    'pfc_honour.c', 'pfc_thresholds.c', 'plan.c', 'reachability.c', 'scheduling.c', 'setting.c',
    'verify.c', 'watchdog.c',
)
uses = [libs['base'], libs['spec'], libs['result'], libs['measure']]
