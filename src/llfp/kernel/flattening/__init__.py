"""A source with its callees inlined and its locals in registers, which refines the source as it is written."""
