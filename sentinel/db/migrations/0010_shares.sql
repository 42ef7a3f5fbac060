-- When a webhook may next be called, and when a delivery is next tried
-- depends: 0009_rulings

-- migrate: apply

ALTER TABLE webhooks ADD COLUMN disabled_at timestamptz, ADD COLUMN not_before timestamptz;
ALTER TABLE webhook_deliveries ADD COLUMN next_attempt_at timestamptz NOT NULL DEFAULT now();

-- migrate: rollback
