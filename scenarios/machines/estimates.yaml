description: another name for the default machine
base: default
