"""The tables that the SQL console offers."""

from traceglass.server.calls import Call, route


def _tables(call: Call) -> object:
    """A view is `empty` if the stored table of its name is; no other is run to find out."""
    sources = call.timeline.sources
    stored = {name for source in sources for name in source.tables}
    listed = call.timeline.database.rows("""
        SELECT table_name, list(column_name ORDER BY ordinal_position)
        FROM information_schema.columns
        WHERE table_schema = 'main' AND NOT starts_with(table_name, '_')
        GROUP BY table_name ORDER BY table_name""")
    return {
        "tables": [
            {
                "name": name,
                "columns": columns,
                "empty": name in stored and not any(each.row_count(name) for each in sources),
            }
            for name, columns in listed
        ]
    }


ROUTES = [route("POST", "sql-tables", _tables)]
