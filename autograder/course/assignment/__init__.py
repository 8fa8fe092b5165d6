"""An assignment as the engine takes it, assembled from a course's files and gradebook."""
