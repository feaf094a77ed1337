name: multixact-for-update
description: Clients lock and update a few hot accounts, with multixact caches of several sizes
postgres:
  version: 14
  settings: {max_connections: 2000}
machine: generic-96
database:
  scale: 100
run:
  age: 0
  duration: 10s
  repeats: 6
workload:
  - name: main
    clients: 187 # fitted
    threads: 96
    scripts:
      - sql: |
          \set aid random_zipfian(1, 100, 2)
          BEGIN;
          SELECT * FROM pgbench_accounts WHERE aid = :aid FOR UPDATE;
          UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
          UPDATE pgbench_accounts SET abalance = abalance * 2 WHERE aid = :aid;
          UPDATE pgbench_accounts SET abalance = abalance - 2 WHERE aid = :aid;
          END;
sweep:
  # The size of the member cache. The offset cache has half as much.
  members:
    vanilla: {}
    64kB: {postgres.mechanisms: {slru_lookup: banks, slru_bank_size: 8, slru_pages: {multixact_offset: 4, multixact_member: 8}}}
    128kB: {postgres.mechanisms: {slru_lookup: banks, slru_bank_size: 8, slru_pages: {multixact_offset: 8, multixact_member: 16}}}
    192kB: {postgres.mechanisms: {slru_lookup: banks, slru_bank_size: 8, slru_pages: {multixact_offset: 12, multixact_member: 24}}}
    256kB: {postgres.mechanisms: {slru_lookup: banks, slru_bank_size: 8, slru_pages: {multixact_offset: 16, multixact_member: 32}}}
    320kB: {postgres.mechanisms: {slru_lookup: banks, slru_bank_size: 8, slru_pages: {multixact_offset: 20, multixact_member: 40}}}
    448kB: {postgres.mechanisms: {slru_lookup: banks, slru_bank_size: 8, slru_pages: {multixact_offset: 28, multixact_member: 56}}}
    512kB: {postgres.mechanisms: {slru_lookup: banks, slru_bank_size: 8, slru_pages: {multixact_offset: 32, multixact_member: 64}}}
