"""The FRAMEPICK_* variables, and the one adapter that needs no host."""

import pytest

import framepick
from framepick import decord
from framepick._operator import operator_limits


def test_each_variable_sets_its_limit(monkeypatch):
    assert operator_limits() == framepick.Limits()
    typed = {"MAX_PIXELS": "1", "MAX_FRAMES": " 2\r", "MAX_OUTPUT_BYTES": "3_000"}
    for name, text in {**typed, "TIMEOUT": "1:30", "MAX_SPOOL_BYTES": "5"}.items():
        monkeypatch.setenv(f"FRAMEPICK_{name}", text)
    assert operator_limits() == framepick.Limits(1, 2, 3000, 90.0, 5)


def test_an_empty_variable_sets_nothing(monkeypatch):
    monkeypatch.setenv("FRAMEPICK_TIMEOUT", "")
    assert operator_limits() == framepick.Limits()


@pytest.mark.parametrize(
    ("name", "text"), [("MAX_PIXELS", "4k"), ("MAX_FRAMES", "-1"), ("TIMEOUT", "soon")]
)
def test_a_mistyped_variable_is_named(monkeypatch, name, text):
    monkeypatch.setenv(f"FRAMEPICK_{name}", text)
    with pytest.raises(ValueError, match=f"FRAMEPICK_{name} cannot be '{text}'"):
        operator_limits()


def test_the_variables_bind_adapters_but_not_open(monkeypatch, corpus):
    monkeypatch.setenv("FRAMEPICK_MAX_FRAMES", "99")
    with pytest.raises(decord.DECORDError, match="max_frames"):
        decord.VideoReader(corpus("plain_h264.mp4"))
    assert len(framepick.open(corpus("plain_h264.mp4"))) == 100
