"""Pixels in and out: images, video, shards, thumbnails and plots."""
