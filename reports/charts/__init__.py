"""Altair charts. Importing Altair is slow, so views import these modules only when a page is drawn."""
