"""Matters: a question with its repeats and paraphrases, which are counted and queued together."""
