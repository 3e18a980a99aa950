"""Named, hashed problem data: the library, and the file format."""
