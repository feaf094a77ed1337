# What is known of the machine before the fit.
name: xeon-e5-2637
description: a Xeon E5-2637 v4
base: broadwell
sockets: 1
cores: 4
threads: 8
memory: 256GB
clock: 3.5GHz
costs:
  cache_size: {value: 15MB, source: specification}
