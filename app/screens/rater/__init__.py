"""The page that a study's raters see."""
