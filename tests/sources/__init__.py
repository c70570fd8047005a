"""Tests of files, streams, HTTP and S3."""
