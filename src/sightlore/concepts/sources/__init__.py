"""Where photos and their text come from: folders, shards and search services."""
