"""Questions about IR that are answered from its text: control flow, calls, effects, escape and aliasing."""
