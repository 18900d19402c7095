-- A night is a pair of runs that was pinned or gated. Nights are only ever added.
CREATE TABLE store.nights (
    id INTEGER NOT NULL,
    baseline VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,  -- pin or gate
    design VARCHAR,
    made_at TIMESTAMP NOT NULL,  -- UTC; when the runs were made
    recorded_at TIMESTAMP NOT NULL,
    predicted_id INTEGER,  -- NULL for a file
    measured_id INTEGER,
    pair VARCHAR NOT NULL,  -- a digest, which nights of the same two runs share
    format_version INTEGER NOT NULL,
    summary VARCHAR NOT NULL  -- a Night, as JSON
);

-- The whole Pin or GateResult, as JSON. It lies apart so that listing nights does not read it.
CREATE TABLE store.night_documents (
    night INTEGER NOT NULL,
    document VARCHAR NOT NULL
);

-- The values that were paired, after any correction. With them, noise and trends need load no run.
CREATE TABLE store.night_pairs (
    night INTEGER NOT NULL,
    metric VARCHAR NOT NULL,
    position INTEGER NOT NULL,  -- a row of the metric's key set
    predicted DOUBLE NOT NULL,
    measured DOUBLE NOT NULL
);

CREATE TABLE store.night_metrics (
    night INTEGER NOT NULL,
    metric VARCHAR NOT NULL,
    unit VARCHAR NOT NULL,
    key_set VARCHAR NOT NULL
);

CREATE TABLE store.key_sets (
    digest VARCHAR NOT NULL,
    document VARCHAR NOT NULL  -- a KeySet, as JSON
);

CREATE VIEW store.night_states AS
WITH withdrawn_runs AS (SELECT id FROM store.run_states WHERE withdrawn IS NOT NULL)
SELECT *, coalesce(predicted_id IN (FROM withdrawn_runs) OR measured_id IN (FROM withdrawn_runs), false) AS withdrawn
FROM store.nights;

-- A row for each pin. The highest number is where the baseline stands.
CREATE VIEW pins AS
SELECT n.baseline, CAST(d.document ->> 'number' AS INTEGER) AS number, n.recorded_at AS pinned_at,
    d.document ->> 'author' AS author, d.document ->> 'reason' AS reason,
    d.document ->> '$.predicted.name' AS predicted, d.document ->> '$.measured.name' AS measured,
    d.document ->> '$.correction.name' AS correction,
    CAST(d.document ->> '$.correction.version' AS INTEGER) AS correction_version
FROM store.nights n JOIN store.night_documents d ON d.night = n.id
WHERE n.kind = 'pin';

-- A row for each metric of each pin or gate, with the accuracy on all of its pairs.
CREATE VIEW nights AS
SELECT night, baseline, kind, design, made_at, recorded_at, predicted, measured, verdict, cause, withdrawn,
    entry.key AS metric, unnest(entry.value)
FROM (
    SELECT id AS night, baseline, kind, design, made_at, recorded_at, withdrawn,
        summary ->> '$.predicted.name' AS predicted, summary ->> '$.measured.name' AS measured,
        summary ->> 'verdict' AS verdict, summary ->> 'cause' AS cause,
        unnest(map_entries(json_transform(summary -> 'accuracy',
            '"MAP(VARCHAR, STRUCT(pairs BIGINT, mape DOUBLE, bias DOUBLE, total_error DOUBLE, within_tolerance DOUBLE))"'
        ))) AS entry
    FROM store.night_states
);
