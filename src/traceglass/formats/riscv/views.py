"""The public views over the tables of native/core/formats/riscv/instruction_tables.cpp."""

# In the order of their bits in logged_slots and known_slots.
_SLOTS = ("read1", "written", "read2", "address", "other")


def _unsigned(column: str) -> str:
    return f"IF({column} < 0, {column}::HUGEINT + {2**64}, {column})::UBIGINT"


def has_slot(mask: str, slot: str) -> str:
    return f"{mask}_slots & {1 << _SLOTS.index(slot)} != 0"


def _value(slot: str) -> str:
    return f"IF({has_slot('c.known', slot)}, {_unsigned(f'i.{slot}_bits')}, NULL)"


def _effect(slot: str, kind: str) -> str:
    register = "NULL" if slot == "address" else f"nullif(c.{slot}, '')"
    fields = f"'kind': {kind}, 'register': {register}::VARCHAR, 'value': {_value(slot)}"
    return f"IF({has_slot('c.logged', slot)}, {{{fields}, 'digits': NULL::VARCHAR}}, NULL)"


_EFFECTS = ", ".join(
    _effect(slot, kind)
    for slot, kind in {
        "written": "'write'",
        "read1": "'read'",
        "read2": "'read'",
        "address": "'address'",
        "other": "c.other_kind",
    }.items()
)
_FRAMES = '[{"function": "VARCHAR", "file": "VARCHAR", "line": "INTEGER"}]'

VIEWS = f"""
    DROP VIEW riscv_code_lookup;
    DROP VIEW riscv_extra_effects;

    -- With --rows, instructions lie on tracks under their core's. Two logs may name one core.
    CREATE VIEW stored.riscv_cores AS
    WITH cores AS (
        SELECT id, source_id, sort_index,
            IF(count(*) OVER (PARTITION BY name) > 1,
                name || ' #' || row_number() OVER (PARTITION BY name ORDER BY id), name) AS core
        FROM stored.tracks WHERE kind = 'core')
    SELECT t.id AS track_id, c.id AS core_id, c.core, c.source_id, c.sort_index
    FROM stored.tracks t JOIN cores c ON c.id = coalesce(t.parent_id, t.id);

    CREATE VIEW stored.riscv_code AS
    SELECT * EXCLUDE (id, track_id, ts) REPLACE (
        {_unsigned("pc")} AS pc, IF(next_pc = -1, NULL, {_unsigned("next_pc")}) AS next_pc,
        nullif(word, -1) AS word, nullif(file, '') AS file, nullif(line, 0) AS line)
    FROM stored.riscv_code_lookup;

    CREATE OR REPLACE VIEW instructions AS
    SELECT k.core, i.ts, i.cycle, i.cycles, c.pc, c.mnemonic, c.operands, c.function, c.inlined,
        c.file, c.line, c.word, c.base_mnemonic, c.class, c.transfer, c.next_pc,
        nullif(c.written, '') AS rd, {_value("written")} AS rd_value,
        nullif(c.read1, '') AS rs1, {_value("read1")} AS rs1_value,
        nullif(c.read2, '') AS rs2, {_value("read2")} AS rs2_value,
        {_value("address")} AS address, c.chain AS frames, i.dur, i.id, i.track_id
    FROM stored.instructions i
    JOIN (SELECT *, from_json(frames, '{_FRAMES}') AS chain FROM stored.riscv_code) c USING (site)
    JOIN stored.riscv_cores k ON k.track_id = i.track_id;

    CREATE VIEW instruction_effects AS
    WITH extra AS (
        SELECT track_id, ts, cycle, list({{
            'kind': kind, 'register': nullif(register, ''),
            'value': TRY_CAST('0x' || digits AS UBIGINT),
            'digits': IF(length(digits) > 16, digits, NULL)}}) AS effects
        FROM stored.riscv_extra_effects GROUP BY ALL)
    SELECT core, ts, cycle, pc, effect.*, instruction_id
    FROM (
        SELECT k.core, i.ts, i.cycle, c.pc, i.id AS instruction_id,
            unnest(list_concat([{_EFFECTS}], coalesce(e.effects, []))) AS effect
        FROM stored.instructions i JOIN stored.riscv_code c USING (site)
        JOIN stored.riscv_cores k ON k.track_id = i.track_id
        LEFT JOIN extra e ON e.track_id = i.track_id AND e.ts = i.ts AND e.cycle = i.cycle)
    WHERE effect IS NOT NULL"""
