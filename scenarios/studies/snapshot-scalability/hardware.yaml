# What is known of the machine before the fit.
name: xeon-5215
description: two Xeon Gold 5215 with a Samsung 970 PRO
base: estimates
sockets: 2
cores: 20
threads: 40
memory: 192GB
costs:
  cache_size: {value: 13.75MB, source: "specification"}
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  device_read_rate: {value: 3300MB/s, source: "specification: 3,500 million bytes a second"}
  device_write_rate: {value: 2200MB/s, source: "specification: 2,300 million bytes a second"}
  idle_slowdown: {value: 2.5, source: "specification: 1 GHz when idle, against a base clock of 2.5"}
