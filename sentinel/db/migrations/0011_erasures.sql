-- Erasures' reports
-- depends: 0010_shares

-- migrate: apply

-- A report holds ids only. `worked_at` moves with each step, which tells a stopped erasure from a
-- long one.
CREATE TABLE erasures (
    namespace text NOT NULL,
    id text COLLATE "C" NOT NULL,
    record_id text NOT NULL,
    report text NOT NULL,
    worked_at timestamptz NOT NULL,
    PRIMARY KEY (namespace, id)
);
CALL isolate_by_namespace('erasures');

-- migrate: rollback
