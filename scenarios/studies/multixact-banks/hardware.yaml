name: c5d-24xlarge
base: c5d-24xlarge
