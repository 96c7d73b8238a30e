"""Answers for a visitor: lists and predicted ratings. The API and the workers share this code."""
