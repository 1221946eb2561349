"""Rooms as floor plans: good layouts, untidy ones, and the way back."""
