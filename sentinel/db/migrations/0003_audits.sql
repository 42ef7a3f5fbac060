-- Audit runs and their findings
-- depends: 0002_reviews

-- migrate: apply

-- A series is one target under one set of scopes. Its runs are ordered by (ordered_at, number).
CREATE TABLE audit_runs (
    namespace text NOT NULL,
    id text COLLATE "C" NOT NULL,
    series text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    ordered_at timestamptz NOT NULL,
    target text COLLATE "C" NOT NULL,
    scopes text[] NOT NULL,

    -- As recorded: JSON kept as text, since its bytes are hashed.
    run text NOT NULL,
    salt text NOT NULL,

    -- Worked out from the runs up to this one, and again when an earlier one arrives late.
    standing text NOT NULL,
    trend_point text NOT NULL,

    PRIMARY KEY (namespace, id),
    UNIQUE (namespace, series, number)
);
CREATE INDEX audit_runs_in_order ON audit_runs (namespace, series, ordered_at, number);
CREATE INDEX audit_runs_by_target ON audit_runs (namespace, target, id);
CREATE INDEX audit_runs_first ON audit_runs (namespace, target, series) WHERE number = 1;
CALL isolate_by_namespace('audit_runs');

CREATE TABLE audit_findings (
    namespace text NOT NULL,
    run_id text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    ordered_at timestamptz NOT NULL,
    finding_id text NOT NULL,
    check_id text COLLATE "C" NOT NULL,
    memory_id text COLLATE "C" NOT NULL,
    risk_level text,
    first_seen_audit text NOT NULL,
    supersedes text,
    digest text NOT NULL,

    -- Erasure empties these.
    claim text,
    severity text,
    evidence text,
    salt text,

    PRIMARY KEY (namespace, run_id, position)
);
CREATE INDEX audit_findings_by_check ON audit_findings (namespace, run_id, check_id);
CREATE INDEX audit_findings_by_memory ON audit_findings (namespace, memory_id, ordered_at);
CALL isolate_by_namespace('audit_findings');

-- migrate: rollback
