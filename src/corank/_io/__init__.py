"""Reading and writing what users have: files, and AnnData."""
