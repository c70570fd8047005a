"""Tests of the manual and of the layout of the source."""
