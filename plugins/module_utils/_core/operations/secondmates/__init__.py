"""Secondmates: long-lived agents with homes and crews of their own."""
