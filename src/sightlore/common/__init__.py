"""What every part shares: errors, files, the cache, model folders, the hub and HTTP."""
