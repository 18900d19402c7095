"""The DuckDB file: its connections, its schema, and a module for each kind of stored thing."""
