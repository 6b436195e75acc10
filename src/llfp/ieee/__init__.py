"""IEEE 754 on Python integers: formats, classes, one rounder, and targets as data."""
