"""The comparison must see each way in which two transcripts can differ."""

import re

import pytest

from .compare import Comparison, Message, masked


def summaries(fake, real):
    sides = ([Message("out", kind, value) for kind, value in side] for side in (fake, real))
    return [each.summary for each in Comparison(re.compile(r"id\d")).transcripts(*sides)]


@pytest.mark.parametrize(
    ("fake", "real", "expected"),
    [
        ([("a", {"x": "id1 at 2026-01-01T00:00:00Z"})], [("a", {"x": "id7 at 2027-02-02T01:01:01.5Z"})], []),
        ([("a", 1), ("b", 1)], [("a", 1)], ["b: only fake"]),
        ([("a", 2)], [("a", 1), ("a", 2)], ["a: only real"]),
        ([("a", 1), ("b", 1)], [("b", 1), ("a", 1)], ["a: out of order"]),
        ([("a", {"x": 1})], [("a", {"y": None})], ["a .y: only real", "a .x: only fake"]),
        ([("a", {"x": [{"y": "no"}]})], [("a", {"x": [{"y": "yes"}]})], ["a .x[].y: differs"]),
        ([("a", [1])], [("a", [1, 1])], ["a: another length"]),
        ([("a", 1)], [("a", True)], ["a: another type"]),
        ([("a", "id1"), ("b", "id1")], [("a", "id2"), ("b", "id3")], ["b: another id"]),
        ([("a", "id1"), ("b", "id2")], [("a", "id3"), ("b", "id3")], ["b: another id"]),
        ([("a", masked({"ms": 1}, ["ms"]))], [("a", masked({"ms": "1"}, ["ms"]))], ["a .ms: differs"]),
    ],
)
def test_a_difference_is_named(fake, real, expected):
    assert summaries(fake, real) == expected
