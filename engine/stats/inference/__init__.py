"""Tests of significance, and frequent sets."""
