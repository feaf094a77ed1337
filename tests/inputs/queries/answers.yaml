postgres: {version: 17, settings: {shared_buffers: 16MB, autovacuum: off}}
database: {setup_file: setup.sql}
run: {start: cold}
workload:
  - {name: main, transactions: 1, scripts: [file: answers.sql]}
