"""One function per command, wiring the layers together."""
