name: readonly-2016-btree-fits-vs-scale3000
postgres:
  version: "9.6" # the tree of mid-2016
  settings: {shared_buffers: 8GB, max_connections: 300}
machine: {base: power8, sockets: 4, cores: 24, threads: 192, memory: 492GB, storage: disk-array} # ASSUMED: the machine of the same team's other mails; not verified
database: {scale: 300} # ASSUMED for the first table
run: {duration: 150ms}
workload:
  - name: main
    threads: 100000 # one for each client
    protocol: prepared # ASSUMED: not stated
    scripts: [{builtin: select-only}]
