"""An nbgrader course on disk: its settings, its builds and its gradebook."""
