-- Who made each write. It is NULL in what was stored before. Nights and gaps' events say so in their documents.
ALTER TABLE store.runs ADD COLUMN author VARCHAR;
ALTER TABLE store.withdrawals ADD COLUMN author VARCHAR;
ALTER TABLE store.corrections ADD COLUMN author VARCHAR;
ALTER TABLE store.worklist_updates ADD COLUMN author VARCHAR;
ALTER TABLE store.subsets ADD COLUMN author VARCHAR;

CREATE OR REPLACE VIEW store.run_states AS
SELECT r.*, w.reason AS withdrawn
FROM store.runs r
LEFT JOIN (SELECT run_id, arg_max_null(reason, id) AS reason FROM store.withdrawals GROUP BY run_id) w
    ON w.run_id = r.id;

CREATE OR REPLACE VIEW runs AS
SELECT name, source, design, revision, model, version, made_at, stored_at, clock_hz, format, corrected, tags,
    workloads, results, failed, missing, withdrawn, author
FROM store.run_states;

CREATE OR REPLACE VIEW withdrawals AS
SELECT r.name AS run, w.made_at, w.reason IS NOT NULL AS withdrawn, w.reason, w.author
FROM store.withdrawals w JOIN store.runs r ON r.id = w.run_id;

CREATE OR REPLACE VIEW corrections AS
SELECT name, version, stored_at, method, metric, predicted, measured, pairs, raw_mape, validated_mape, author
FROM store.corrections;
