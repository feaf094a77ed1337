# What is known of the machine before the fit.
name: generic-96
description: an unnamed server with 96 cores and its data directory in tmpfs
sockets: 2
cores: 96
threads: 96
memory: 256GB
tmpfs: on
costs:
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  sleeper_credit: {value: 12ms, source: "specification: CFS on eight or more CPUs"}
