"""Turns results into terminal tables, pages and charts. Computes nothing."""
