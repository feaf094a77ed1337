# What the joint fit may adjust. Each parameter is a factor over costs that the tables cannot tell
# apart. Every other cost stays at its sourced value.
#
#   costs     names, or `work` for all that follows the processor's speed
#   on        only this family, this class of storage, or what `virtual` adds
#   needs     what a cell must have for the fit to look for an effect on it
#   within    the factor is believed to lie within this much of 1 (one standard deviation)
#   from, to  its physical range; by default two standard deviations either way

statements:
  {costs: [message, transaction, extended_protocol, executor_start, scan_start, foreign_key_check,
           client_command, client_meta_command, lock_local, btree_search, buffer_lookup], within: 1.5}
planning: {costs: [parse, plan, plan_range, plan_modify, plan_trivial], needs: planning, within: 1.5}
wide_planning: {costs: [plan_index, plan_column], needs: rows, within: 1.5}
modifying:
  {costs: [modify_start, update_start, row_form, row_copy, tuple_write, btree_insert, wal_record], needs: writes, within: 1.5}
rows: {costs: [row_scan, index_fetch, btree_entry, tuple_visit, row_send, row_sort], needs: rows, within: 1.5}
connecting: {costs: [process_fork, backend_start, backend_exit], needs: connecting, within: 1.5}
pgxact: {costs: [pgxact_entry], needs: pgxact, within: 1.5}

switching:
  {costs: [context_switch, wakeup_call, sleep_call, system_call, socket_send, socket_receive], within: 1.4}
sleeping: {costs: [semaphore_sleep, latch_signal], needs: waits, within: 1.7}
waking: {costs: [wakeup_latency, wakeup_lines], within: 1.4}
deep_idle: {costs: [deep_idle_after], needs: waits, within: 2.5}
waking_virtual: {costs: [wakeup_latency, wakeup_interrupt], on: virtual, within: 2.2}
tcp: {costs: [tcp_message], needs: tcp, within: 2}
network: {costs: [network_message], needs: remote, within: 2}
packets: {costs: [network_packet], needs: remote, within: 1.4}
coalescing: {costs: [interrupt_delay], needs: remote, within: 1.8}
files: {costs: [page_read_cached], needs: reads, within: 1.5}

cache_refill: {costs: [cache_refill], within: 2}
memory_refill: {costs: [memory_refill], needs: crowd, within: 2}
all_cores: {costs: [all_cores_slowdown], needs: crowd, within: 1.1, from: 0.87, to: 1.3}
# A line takes longer on a busy machine than on the idle one of the published figures.
transfers:
  {costs: [line_transfer, line_transfer_chiplet, line_transfer_remote], needs: crowd, within: 1.4, from: 1, to: 2}
occupancy: {costs: [line_occupancy], needs: crowd, within: 1.8, to: 2}
scan_overlap: {costs: [line_scan_overlap], needs: snapshots, within: 1.5}
rereads: {costs: [line_reread], needs: snapshots, within: 1.7}
lock_lines: {costs: [lock_table_lines], needs: waits, within: 1.7}

# The published figures of these families and classes span a range.
westmere_speed: {costs: work, on: westmere-ex, within: 1.1}
genoa_speed: {costs: work, on: genoa, within: 1.04}
power8_speed: {costs: work, on: power8, within: 1.07}
nvme_reads: {costs: [device_read_latency], on: datacentre-nvme, needs: device, within: 1.17}
nvme_bandwidth: {costs: [device_read_rate], on: datacentre-nvme, needs: device, within: 1.5, to: 1.1}
nvme_flush: {costs: [device_flush], on: datacentre-nvme, needs: writes, within: 2.5, from: 0.5, to: 16}
consumer_flush: {costs: [device_flush], on: consumer-nvme, needs: writes, within: 1.37}
cloud_writes: {costs: [device_write_latency], on: cloud-block, needs: writes, within: 1.5, from: 0.8, to: 5}
