sources = files('from_profile.c', 'message.c', 'stream_of_flow.c', 'trial.c')
uses = [libs['base'], libs['wire'], libs['spec'], libs['result']]
