"""Comparing, place by place, what the semantics does not model: the catalogue says what may differ."""
