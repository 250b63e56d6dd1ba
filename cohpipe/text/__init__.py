"""How a text is read: blocks, sentences, words and noun phrases."""
