-- Namespaces, access, memories, decisions, reviews and the ledger
-- depends:

-- migrate: apply

-- The directory, and the row that a namespace's writers lock. `epoch` tells a search index that
-- this is not the namespace of the same name that it was built from.
CREATE TABLE namespaces (
    name text PRIMARY KEY,
    epoch uuid NOT NULL DEFAULT gen_random_uuid(),
    settings text NOT NULL DEFAULT '{}',
    event_count bigint NOT NULL DEFAULT 0,
    head_hash text NOT NULL DEFAULT '',
    memory_clock bigint NOT NULL DEFAULT 0
);

CREATE PROCEDURE isolate_by_namespace(tenant_table regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY,
         ADD FOREIGN KEY (namespace) REFERENCES namespaces ON DELETE CASCADE', tenant_table);
    EXECUTE format(
        'CREATE POLICY own_namespace ON %s
         USING (namespace = current_setting(''sentinel.namespace'', true))', tenant_table);
END
$$;

CREATE TABLE events (
    namespace text NOT NULL,
    number bigint NOT NULL,
    at timestamptz NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    actor text NOT NULL,
    detail text NOT NULL,
    digest text,
    hash text NOT NULL,
    PRIMARY KEY (namespace, number)
);
CREATE INDEX events_by_subject ON events (namespace, subject);
CALL isolate_by_namespace('events');

CREATE TABLE credentials (
    namespace text NOT NULL,
    id text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('key', 'token', 'session', 'link')),
    secret_hash bytea NOT NULL,
    name text NOT NULL,
    roles text[] NOT NULL,
    scopes text[] NOT NULL,
    parent_id text,
    created_at timestamptz NOT NULL,
    expires_at timestamptz,
    revoked_at timestamptz,
    PRIMARY KEY (namespace, id),
    UNIQUE (namespace, secret_hash)
);
CREATE INDEX credentials_by_expiry ON credentials (namespace, expires_at);
CALL isolate_by_namespace('credentials');

-- A function, so that every request's one look-up takes one round trip.
CREATE FUNCTION find_credential(own_namespace text, presented bytea, moment timestamptz)
RETURNS TABLE (
    id text, kind text, name text, roles text[], scopes text[], parent_id text, parent_name text
) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('sentinel.namespace', own_namespace, true);
    RETURN QUERY
    SELECT own.id, own.kind, own.name, own.roles, own.scopes, own.parent_id, parent.name
    FROM credentials own
    LEFT JOIN credentials parent ON parent.namespace = own_namespace AND parent.id = own.parent_id
    WHERE own.namespace = own_namespace AND own.secret_hash = presented
      AND own.revoked_at IS NULL AND parent.revoked_at IS NULL
      AND (own.expires_at IS NULL OR own.expires_at > moment);
END
$$;

-- A receipt names what was made and holds none of its text, so a replay reads it afresh.
CREATE TABLE idempotency_keys (
    namespace text NOT NULL,
    key_hash bytea NOT NULL,
    request_hash bytea NOT NULL,
    holder text NOT NULL,
    held_until timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    receipt text,
    PRIMARY KEY (namespace, key_hash)
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (namespace, expires_at);
CALL isolate_by_namespace('idempotency_keys');

-- One row for each version. `serial` and `changed` are readings of the namespace's memory clock.
CREATE TABLE memories (
    namespace text NOT NULL,
    id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    serial bigint NOT NULL,
    changed bigint NOT NULL,

    -- As written. Only erasure touches these.
    recorded_at timestamptz NOT NULL,
    text text NOT NULL,
    category text NOT NULL,
    occurred_at timestamptz,
    risk_level text,
    tags text[] NOT NULL,
    written_scopes text[] NOT NULL,
    context text,
    source text,
    incident_id text,
    written_expires_at timestamptz,
    supersedes text COLLATE "C",
    decision_id text COLLATE "C",
    query_hash text,
    review_status text CHECK (review_status IN ('pending', 'approved', 'corrected')),
    retention_key text,
    content_hash text,
    salt text,

    -- What has happened to it since.
    scopes text[] NOT NULL,
    expires_at timestamptz,
    expiry_notice text CHECK (expiry_notice IN ('expiring', 'expired')),
    replaced_at timestamptz,
    superseded_by text COLLATE "C",
    superseded_from timestamptz,
    retracted_at timestamptz,
    retraction_reason text,
    erased_at timestamptz,
    grounds_end_at timestamptz,

    -- When a decision can no longer rest on this version. An unreviewed assessment is replaced
    -- whenever its question is asked again, which says nothing against it.
    stands_until timestamptz GENERATED ALWAYS AS (least(
        retracted_at, erased_at, expires_at, superseded_from,
        CASE WHEN review_status = 'pending' THEN grounds_end_at ELSE replaced_at END
    )) STORED,

    PRIMARY KEY (namespace, id, version),
    UNIQUE (namespace, serial)
);
CREATE UNIQUE INDEX memories_current ON memories (namespace, id) WHERE replaced_at IS NULL;
CREATE UNIQUE INDEX memories_by_retention_key ON memories (namespace, retention_key)
    WHERE replaced_at IS NULL AND retention_key IS NOT NULL;
CREATE INDEX memories_by_change ON memories (namespace, changed);
CREATE INDEX memories_by_decision ON memories (namespace, decision_id)
    WHERE decision_id IS NOT NULL;
CREATE INDEX memories_by_target ON memories (namespace, supersedes) WHERE supersedes IS NOT NULL;
CREATE INDEX memories_by_expiry ON memories (namespace, expiry_notice, expires_at)
    WHERE replaced_at IS NULL AND expires_at IS NOT NULL;
CALL isolate_by_namespace('memories');

CREATE TABLE memory_encodings (
    namespace text NOT NULL,
    serial bigint NOT NULL,
    encoder text NOT NULL,
    encoded bytea NOT NULL,
    PRIMARY KEY (namespace, serial, encoder)
);
ALTER TABLE memory_encodings ALTER encoded SET STORAGE EXTERNAL;
CALL isolate_by_namespace('memory_encodings');

CREATE TABLE reaffirmations (
    namespace text NOT NULL,
    serial bigint NOT NULL,
    at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (namespace, serial, at)
);
CALL isolate_by_namespace('reaffirmations');

CREATE TABLE decisions (
    namespace text NOT NULL,
    id text COLLATE "C" NOT NULL,

    -- As logged. `answer` is JSON kept as text, since its bytes are hashed; the columns after it
    -- repeat what lists filter and count by.
    answer text NOT NULL,
    salt text,
    kind text NOT NULL,
    asked_at timestamptz NOT NULL,
    asked_by text NOT NULL,
    asked_via text,
    incident_id text,
    risk_level text NOT NULL,
    governance_flags text[] NOT NULL,
    verified_citations integer NOT NULL,
    rejected_citations integer NOT NULL,
    -- Null where it doesn't count towards recurrence: a trial, a reflection, the past.
    matter text,

    -- Where it stands now.
    scopes text[] NOT NULL,
    review_status text NOT NULL,
    review_revision integer NOT NULL DEFAULT 0,
    awaiting_since timestamptz,
    reopened_because text,
    retention_reason text NOT NULL,
    memory_id text COLLATE "C",
    valid_until timestamptz,
    grounds_end_at timestamptz,
    erased_at timestamptz,
    PRIMARY KEY (namespace, id)
);
CREATE INDEX decisions_by_matter ON decisions (namespace, matter, id) WHERE matter IS NOT NULL;
CREATE INDEX decisions_by_incident ON decisions (namespace, incident_id)
    WHERE incident_id IS NOT NULL;
CREATE INDEX decisions_by_review ON decisions (namespace, review_status, id);
CREATE INDEX decisions_by_asker ON decisions (namespace, asked_by, id);
CREATE INDEX decisions_by_end_of_grounds ON decisions (namespace, grounds_end_at)
    WHERE review_status IN ('approved', 'corrected');
CALL isolate_by_namespace('decisions');

-- `shown` and `cited` are what the prompt held; `missed` is an expired policy that it would have.
CREATE TABLE decision_memories (
    namespace text NOT NULL,
    decision_id text COLLATE "C" NOT NULL,
    memory_id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    part text NOT NULL CHECK (part IN ('shown', 'cited', 'missed')),
    -- The version that the decision now rests on: the one cited, or the one that a reviewer saw.
    ground_version integer,
    PRIMARY KEY (namespace, decision_id, memory_id)
);
CREATE INDEX decision_memories_by_memory ON decision_memories (namespace, memory_id, ground_version);
CALL isolate_by_namespace('decision_memories');

-- A question whose model failed has attempts and no decision.
CREATE TABLE model_attempts (
    namespace text NOT NULL,
    decision_id text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    scopes text[] NOT NULL,
    memory_ids text[] NOT NULL,
    attempt text NOT NULL,
    salt text,
    PRIMARY KEY (namespace, decision_id, number)
);
CALL isolate_by_namespace('model_attempts');

CREATE TABLE reviews (
    namespace text NOT NULL,
    decision_id text COLLATE "C" NOT NULL,
    revision integer NOT NULL,
    review text NOT NULL,
    salt text,
    PRIMARY KEY (namespace, decision_id, revision)
);
CALL isolate_by_namespace('reviews');

CREATE TABLE feedback (
    namespace text NOT NULL,
    decision_id text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    feedback text NOT NULL,
    salt text,
    PRIMARY KEY (namespace, decision_id, number)
);
CALL isolate_by_namespace('feedback');

-- migrate: rollback
