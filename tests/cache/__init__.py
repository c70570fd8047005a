"""Tests of the frame cache."""
