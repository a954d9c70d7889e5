"""SQL that differs between the supported releases of DuckDB."""

import duckdb

# For CREATE VIEW. Binding reads every file's footer, and a query needs few of the views, of which
# a trace may have hundreds. DuckDB 1 cannot put it off.
BIND_LATE = "" if duckdb.__version__.startswith("1.") else "WITH (defer_binding)"
