"""The stages of a review, in order, and what happens to a review afterwards."""
