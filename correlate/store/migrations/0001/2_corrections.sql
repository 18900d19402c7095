-- A correction never changes: fitting again under its name adds a version.
CREATE TABLE store.corrections (
    name VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    stored_at TIMESTAMP NOT NULL,  -- UTC
    method VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    predicted VARCHAR NOT NULL,  -- the names of the training runs
    measured VARCHAR NOT NULL,
    pairs BIGINT NOT NULL,
    raw_mape DOUBLE,
    validated_mape DOUBLE,
    format_version INTEGER NOT NULL,  -- of the next three, which are JSON and together make one Correction
    info VARCHAR NOT NULL,  -- what people read
    models VARCHAR NOT NULL,  -- what applying it needs
    training VARCHAR NOT NULL  -- the keys of the training workloads
);

-- A row for each version of each correction.
CREATE VIEW corrections AS
SELECT name, version, stored_at, method, metric, predicted, measured, pairs, raw_mape, validated_mape
FROM store.corrections;
