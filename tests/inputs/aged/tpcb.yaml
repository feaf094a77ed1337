description: rows that are updated in place, and a log that nothing reads
database: {scale: 2}
workload:
  - {name: main, clients: 4, protocol: prepared, rate: 500, scripts: [{builtin: tpcb-like}]}
