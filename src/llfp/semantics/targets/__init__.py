"""The intrinsics of particular processors."""
