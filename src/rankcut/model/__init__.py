"""Questions that need the model itself: scoring, importance, cross-validation and selection."""
