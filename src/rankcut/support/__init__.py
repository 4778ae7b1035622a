"""What every layer uses: result types, text, threads, progress and safe writes."""
