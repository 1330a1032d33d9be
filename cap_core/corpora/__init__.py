"""Where items and sentences come from: WordNet, treebanks, users' tables, and downloads."""
