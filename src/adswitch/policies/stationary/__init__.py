"""Policies that assume that the means never change."""
