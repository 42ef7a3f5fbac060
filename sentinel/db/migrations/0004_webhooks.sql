-- Webhooks and their deliveries
-- depends: 0003_audits

-- migrate: apply

CREATE TABLE webhooks (
    namespace text NOT NULL,
    id text COLLATE "C" NOT NULL,
    url text NOT NULL,
    events text[] NOT NULL,
    format text NOT NULL,
    secret text NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (namespace, id)
);
CALL isolate_by_namespace('webhooks');

-- The message is built from the event each time it is sent, so a delivery holds no text.
CREATE TABLE webhook_deliveries (
    namespace text NOT NULL,
    id text COLLATE "C" NOT NULL,
    webhook_id text COLLATE "C" NOT NULL,
    event_number bigint NOT NULL,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
    attempts integer NOT NULL DEFAULT 0,
    last_attempt_at timestamptz,
    last_error text,
    PRIMARY KEY (namespace, id),
    FOREIGN KEY (namespace, webhook_id) REFERENCES webhooks ON DELETE CASCADE
);
CREATE INDEX webhook_deliveries_by_status ON webhook_deliveries (namespace, status, id);
CALL isolate_by_namespace('webhook_deliveries');

-- migrate: rollback
