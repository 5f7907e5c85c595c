sources = files('classes.c', 'discover.c', 'draft.c', 'weights.c')
uses = [libs['base'], libs['spec'], libs['result'], libs['measure']]
