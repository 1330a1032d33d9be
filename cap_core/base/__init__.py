"""What every layer needs: errors, notices, settings, and reading and writing files and tables."""
