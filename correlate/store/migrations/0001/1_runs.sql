-- Tables live in the schema `store` and may change with a migration. The views in `main` are the interface.
-- No table has a key constraint: one made inserts 15 times slower, and writers take turns anyway.

CREATE TABLE store.runs (
    id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    design VARCHAR,
    revision VARCHAR,
    model VARCHAR,
    version VARCHAR,
    made_at TIMESTAMP NOT NULL,  -- UTC; the time of storing where none was stated
    stored_at TIMESTAMP NOT NULL,
    clock_hz DOUBLE,
    format VARCHAR,
    corrected BOOLEAN NOT NULL,
    tags MAP(VARCHAR, VARCHAR) NOT NULL,
    workloads BIGINT NOT NULL,
    results BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    missing BIGINT NOT NULL,
    info VARCHAR NOT NULL  -- the whole RunInfo, as JSON
);

-- A run never changes, so withdrawing and restoring it are events beside it. The last one holds.
CREATE TABLE store.withdrawals (
    id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    made_at TIMESTAMP NOT NULL,
    reason VARCHAR  -- NULL restores the run
);

-- Keys, features and conditions, as canonical text. A column's cells lie together, so they compress well
-- and a run of any width fits one table. Null cells have no row.
CREATE TABLE store.cells (
    run_id INTEGER NOT NULL,
    kind VARCHAR NOT NULL,  -- key, feature or condition
    name VARCHAR NOT NULL,
    position INTEGER NOT NULL,  -- the workload, or the set of conditions
    value VARCHAR NOT NULL
);

CREATE TABLE store.results (
    run_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    workload INTEGER NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE,
    status ENUM ('ok', 'unknown', 'failed', 'missing') NOT NULL,
    file INTEGER,
    line BIGINT,
    condition INTEGER,
    low DOUBLE,
    high DOUBLE,
    in_domain BOOLEAN
);

CREATE VIEW store.run_states AS
SELECT r.*, w.reason AS withdrawn
FROM store.runs r
LEFT JOIN (SELECT run_id, arg_max_null(reason, id) AS reason FROM store.withdrawals GROUP BY run_id) w
    ON w.run_id = r.id;

CREATE VIEW runs AS
SELECT name, source, design, revision, model, version, made_at, stored_at, clock_hz, format, corrected, tags,
    workloads, results, failed, missing, withdrawn
FROM store.run_states;

CREATE VIEW withdrawals AS
SELECT r.name AS run, w.made_at, w.reason IS NOT NULL AS withdrawn, w.reason
FROM store.withdrawals w JOIN store.runs r ON r.id = w.run_id;

CREATE VIEW files AS
SELECT run, number, file.name, file.sha256
FROM (
    SELECT run, unnest(range(len(list))) AS number, unnest(list) AS file
    FROM (
        SELECT name AS run, from_json(info -> 'files', '[{"name": "VARCHAR", "sha256": "VARCHAR"}]') AS list
        FROM store.runs
    )
);

CREATE VIEW metrics AS
SELECT run, metric.key AS metric, metric.value.unit, metric.value.scope, metric.value.clock_domain
FROM (
    SELECT name AS run, unnest(map_entries(CAST(
        info -> 'metrics' AS MAP(VARCHAR, STRUCT(unit VARCHAR, scope VARCHAR, clock_domain VARCHAR))
    ))) AS metric
    FROM store.runs
);

CREATE VIEW features AS
SELECT r.name AS run, c.position AS workload, c.name, c.value, TRY_CAST(c.value AS DOUBLE) AS number,
    c.kind = 'key' AS is_key
FROM store.cells c JOIN store.runs r ON r.id = c.run_id
WHERE c.kind <> 'condition';

CREATE VIEW workloads AS
SELECT run, workload,
    string_agg(lower(name) || '=' || value, ', ' ORDER BY lower(name)) FILTER (is_key) AS key,
    map(list(name ORDER BY name), list(value ORDER BY name)) AS features
FROM features
GROUP BY run, workload;

CREATE VIEW conditions AS
SELECT r.name AS run, c.position AS condition, c.name, c.value
FROM store.cells c JOIN store.runs r ON r.id = c.run_id
WHERE c.kind = 'condition';

CREATE VIEW results AS
SELECT r.name AS run, x.workload, x.metric, x.value, m.unit, CAST(x.status AS VARCHAR) AS status,
    f.name AS file, x.line, x.condition, x.low, x.high, x.in_domain
FROM store.results x
JOIN store.runs r ON r.id = x.run_id
JOIN metrics m ON m.run = r.name AND m.metric = x.metric
LEFT JOIN files f ON f.run = r.name AND f.number = x.file;
