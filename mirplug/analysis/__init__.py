"""From one file or folder to its samples."""
