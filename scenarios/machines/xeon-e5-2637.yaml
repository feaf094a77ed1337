description: a Xeon E5-2637 v4
base: broadwell
sockets: 1
cores: 4
threads: 8
memory: 256GB
clock: 3.5GHz
costs:
  cache_size: {value: 15MB, source: specification}
  memory_access: {value: 149ns, source: "`pgsim fit drop-buffers`; nearly twice the data sheet's, as on an idle clock"}
  memory_scan_line: {value: 16.9ns, source: the same}
