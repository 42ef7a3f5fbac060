-- Files uploaded for import
-- depends: 0004_webhooks

-- migrate: apply

-- `content` is dropped when the import ends, and a file that is only previewed goes within the hour.
CREATE TABLE uploads (
    namespace text NOT NULL,
    id text COLLATE "C" NOT NULL,
    name text NOT NULL,
    content bytea,
    options text NOT NULL,
    uploaded_by text NOT NULL,
    writer_scopes text[] NOT NULL,
    uploaded_at timestamptz NOT NULL,
    status text NOT NULL CHECK (status IN ('held', 'queued', 'running', 'done', 'failed')),
    progress double precision NOT NULL DEFAULT 0,
    result text,
    error text,
    PRIMARY KEY (namespace, id)
);
CALL isolate_by_namespace('uploads');

-- migrate: rollback
