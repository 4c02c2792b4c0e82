"""Timing every command and its Python call: `gazeforage benchmark`."""
