"""A recipe lists results to make. The shipped results come from one."""
