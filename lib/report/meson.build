sources = files(
    'folder.c', 'json.c', 'json_flows.c', 'json_judgement.c', 'json_observed.c', 'json_policy.c',
    'json_ports.c', 'json_reaction.c', 'json_sweep.c', 'json_values.c', 'table.c', 'terminal.c',
    'terminal_figures.c', 'terminal_judgement.c', 'terminal_observed.c',
    'terminal_observed_tables.c', 'terminal_reaction.c', 'terminal_sweep.c', 'terminal_tables.c',
)
uses = [libs['base'], libs['wire'], libs['spec'], libs['result'], dependency('jansson')]
