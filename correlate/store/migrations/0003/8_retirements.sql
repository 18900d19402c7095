-- Nights are never removed, so retiring a baseline and reinstating it are events beside them. The last one holds.
CREATE TABLE store.retirements (
    id INTEGER NOT NULL,
    baseline VARCHAR NOT NULL,
    made_at TIMESTAMP NOT NULL,  -- UTC
    reason VARCHAR,  -- NULL reinstates the baseline
    author VARCHAR NOT NULL
);

CREATE VIEW retirements AS
SELECT baseline, made_at, reason IS NOT NULL AS retired, reason, author FROM store.retirements;
