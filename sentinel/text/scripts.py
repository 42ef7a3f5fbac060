"""Ranges of letters, for use inside a regular expression's brackets."""

# Written without spaces, so any character may start a word: Thai, Lao, Burmese, Khmer, kana, Han.
UNSPACED_LETTERS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003ffff"
)
# Korean has spaces, but joins particles to its words.
HANGUL = "\uac00-\ud7af"
