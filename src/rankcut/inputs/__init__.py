"""From what users hold (arrays, frames, files, engines) to checked rankings."""
