"""A stored result as the files of a paper: a page, a figure, a table and the methods."""
