"""The benchmark on running speech."""
