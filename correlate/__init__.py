"""The core: vocabulary, units, storage, pairing and statistics."""
