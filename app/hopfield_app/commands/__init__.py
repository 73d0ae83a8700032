"""The subcommands of `hopfield`."""
