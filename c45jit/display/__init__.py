"""Trees, rules and explanations for people to read: as text, dictionaries and pictures."""
