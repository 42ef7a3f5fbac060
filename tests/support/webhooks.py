def keep_webhooks_in(monkeypatch):
    """No receiver's name is looked up, and nothing is sent, whatever URL a test makes up."""

    async def unreachable(*_arguments):
        raise OSError

    monkeypatch.setattr("sentinel.webhooks.posting.resolve", unreachable)
