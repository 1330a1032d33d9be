"""Running a study: its design, the assignment of phrases, a rater's steps, and the database."""
