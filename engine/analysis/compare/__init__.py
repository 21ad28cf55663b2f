"""Tests of means and of independence, which allow for rows that resemble their neighbours."""
