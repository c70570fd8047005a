"""Tests of what frames are turned into."""
