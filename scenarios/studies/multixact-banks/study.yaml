title: Banks in the multixact caches, under overlapping FOR SHARE
credit: Shawn Debnath, "MultiXact\SLRU buffers configuration", pgsql-hackers, 20 January 2022.
caveat: The table is nearly flat, so matching it proves little.
assumptions:
  - How many rows the first locked row moves on each millisecond is the one fitted parameter.
  - The forward offset is up to 30,000 rows. The extra read is of 100 rows, one second back.
  - A bank has 8 slots.
  - The tables are as pgbench -i leaves them, so their pages are all-visible.
  - Simple protocol, and 100us for a round trip.
  - A window of 5 s stands for each run of 400 or 600 s.
tables:
  - {title: tps, columns_by: -1}
findings:
  - says: Banks gain nothing (taken as under 2%).
    cells: "*/banks"
    against: {banks: unpatched}
    to: 1.02
  - says: A cache 16 times larger changes tps by under 1%.
    cells: "*/large/*"
    against: {large: default}
    from: 0.99
    to: 1.01
  - says: The extra read costs 3% to 6%.
    cells: "create-select/*"
    against: {create-select: create}
    from: 0.935
    to: 0.97
fit:
  - steps: 4
    parameters:
      - {assumption: workload.main.variables.rows_per_ms, start: 20000, from: 100, to: 90000}
