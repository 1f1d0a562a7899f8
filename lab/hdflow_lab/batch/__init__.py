"""`hdflow batch`: answers each row of a file, and writes the file again with the answers."""
