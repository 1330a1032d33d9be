"""What any long run needs: a folder to resume in, a share of the shards, and Ray."""
