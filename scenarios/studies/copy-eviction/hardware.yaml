# What is known of the machine before the fit. The mail names no storage.
name: power8
base: power8
storage: disk-array
costs:
  device_write_rate: {value: 400MB/s, source: "estimate: a disk array of 2014"}
  row_copy: {value: 4us, source: "estimate: eight clients load 1.7 million rows a second in the fitted run"}
