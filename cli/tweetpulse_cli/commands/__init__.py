"""One module for each command, imported only when it runs, so that `--help` is instant."""
