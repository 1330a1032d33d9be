"""The command line: thin commands over cap_core. Each imports what it needs when it runs."""
